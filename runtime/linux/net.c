/* Chooses how a container's network is guarded, and reads what the guard refused. */
#include "runtime/linux/net.h"

#include "cgroup/net_guard.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/linux/net_firewall.h"

#include <arpa/inet.h>
#include <linux/capability.h>

#define MAX_DESTINATIONS 32

static const struct {
	uint16_t number;
	const char *name;
} protocols[] = {
	{ IPPROTO_TCP, "tcp" },
	{ IPPROTO_UDP, "udp" },
	{ IPPROTO_ICMP, "icmp" },
	{ IPPROTO_ICMPV6, "icmp" },
};

int net_guard_cgroup(struct arena *arena, const struct net_rules *rules, int cgroup_fd, bool *guarded,
		     struct error *err)
{
	*guarded = rules->mode == NET_ENGINE;
	if (*guarded || cgroup_fd < 0)
		return 0;
	*guarded = net_guard_attach(arena, rules, cgroup_fd, err) == 0;
	if (!*guarded)
		log_debug("network: %s; using nftables", err->message);
	return 0;
}

static bool holds(const struct spec *spec, int capability)
{
	const struct capability_sets *sets = spec->process ? &spec->process->capabilities : NULL;

	return sets && (sets->bounding | sets->permitted) >> capability & 1;
}

int net_guard_namespace(struct arena *arena, const struct net_rules *rules, const struct spec *spec,
			int target, struct error *err)
{
	if (rules->mode == NET_ENGINE)
		return 0;
	if (holds(spec, CAP_NET_ADMIN))
		return FAIL(
			err,
			"network: without cgroup eBPF, a process with CAP_NET_ADMIN could remove the guard");
	if (net_firewall_install(arena, rules, FIREWALL_BOTH_WAYS, target, err) < 0)
		return FAIL_WITHIN(err, "network: cannot be closed with cgroup eBPF, nor with nftables");
	return 0;
}

void net_guard_silence(struct arena *arena, const struct net_rules *rules, int target)
{
	struct error err;

	if (net_firewall_install(arena, rules, FIREWALL_INBOUND, target, &err) < 0)
		log_warning("network: the kernel will answer pings to this container: %s", err.message);
}

static const char *protocol_name(struct arena *arena, uint16_t number)
{
	for (size_t i = 0; i < ARRAY_LEN(protocols); i++)
		if (protocols[i].number == number)
			return protocols[i].name;
	return arena_printf(arena, "%u", number);
}

static const char *destination_name(struct arena *arena, const struct net_peer *peer)
{
	bool ipv4 = net_address_is_ipv4(peer->address);
	char address[INET6_ADDRSTRLEN] = "";

	inet_ntop(ipv4 ? AF_INET : AF_INET6, peer->address + (ipv4 ? NET_IPV4_OFFSET : 0), address,
		  sizeof(address));
	if (peer->protocol != IPPROTO_TCP && peer->protocol != IPPROTO_UDP)
		return arena_strdup(arena, address);
	return arena_printf(arena, ipv4 ? "%s:%u" : "[%s]:%u", address, ntohs(peer->port));
}

static void note_destination(struct arena *arena, struct net_denials *denials, const struct net_peer *peer)
{
	struct net_denial denial = { destination_name(arena, peer), protocol_name(arena, peer->protocol), 1 };

	EACH(known, denials->destinations)
		if (text_equal(known->destination, denial.destination) &&
		    text_equal(known->protocol, denial.protocol)) {
			known->count++;
			return;
		}
	if (denials->destinations.len < MAX_DESTINATIONS)
		VEC_PUSH(arena, &denials->destinations, denial);
}

void net_guard_denials(struct arena *arena, int cgroup_fd, int netns, struct net_denials *denials)
{
	struct error ignored;
	struct net_log log;

	*denials = (struct net_denials){ 0 };
	if (cgroup_fd < 0 || net_guard_read(cgroup_fd, &log, &ignored) < 0) {
		if (netns >= 0)
			denials->attempts = net_firewall_attempts(arena, netns);
		return;
	}
	denials->attempts = (struct opt_u64){ true, log.attempts };
	denials->has_destinations = true;
	for (size_t i = 0; i < log.attempts && i < ARRAY_LEN(log.first); i++)
		if (log.first[i].protocol != 0)
			note_destination(arena, denials, &log.first[i]);
}
