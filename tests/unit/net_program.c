/* The network guard's programs, run in an interpreter against what their rules say. */
#include "cgroup/bpf/net_program.h"

#include "tests/unit/ebpf.h"
#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <stdlib.h>

enum {
	CONTEXT = EBPF_STACK,
	PACKET = 1024,
	LOG = 2048,
	LO = NET_LOOPBACK_INDEX,
	ETH = 7
};

struct traffic {
	struct net_peer peer;
	uint32_t interface;
	bool incoming;
	uint8_t tcp_flags;
	uint8_t option_words;
	uint8_t icmp_type;
};

static VEC(struct net_flow) flows;
static uint64_t socket_cookie = 1;

static uint64_t helper(struct ebpf *machine, int number)
{
	struct net_flow key;

	if (number == BPF_FUNC_get_socket_cookie)
		return machine->reg[BPF_REG_1] == CONTEXT ? socket_cookie : 0;
	memcpy(&key, machine->memory + machine->reg[BPF_REG_2], sizeof(key));
	if (number == BPF_FUNC_map_update_elem)
		VEC_PUSH(arena, &flows, key);
	EACH(flow, flows)
		if (memcmp(flow, &key, sizeof(key)) == 0)
			return number == BPF_FUNC_map_lookup_elem;
	return 0;
}

static struct ebpf machine = { .map_value = LOG, .helper = helper };
static struct net_log *const refusals = (struct net_log *)(machine.memory + LOG);
static const struct net_maps maps = { .log = 3, .flows = 4 };
static const struct net_rules none = { .mode = NET_NONE };

static struct net_peer peer(uint16_t protocol, const char *address, uint16_t port)
{
	struct net_peer to = { .port = htons(port), .protocol = protocol };

	address = strchr(address, ':') ? address : arena_printf(arena, "::ffff:%s", address);
	ck_assert_int_eq(inet_pton(AF_INET6, address, to.address), 1);
	return to;
}

static bool run_call(const struct bpf_code *code, struct net_peer to)
{
	struct bpf_sock_addr call = { .user_port = to.port, .protocol = to.protocol };

	memcpy(call.user_ip6, to.address, sizeof(call.user_ip6));
	call.user_ip4 = call.user_ip6[3];
	memcpy(machine.memory + CONTEXT, &call, sizeof(call));
	return ebpf_run(&machine, code, CONTEXT);
}

static bool may_call(const struct net_rules *rules, int family, struct net_peer to)
{
	struct bpf_code code = net_program_call(arena, rules, maps, family);

	return run_call(&code, to);
}

static bool run_packet(const struct bpf_code *code, struct traffic traffic)
{
	bool ipv4 = net_address_is_ipv4(traffic.peer.address);
	struct iphdr v4 = { .ihl = 5 + traffic.option_words,
			    .version = 4,
			    .protocol = traffic.peer.protocol };
	struct ip6_hdr v6 = { .ip6_nxt = traffic.peer.protocol };
	struct tcphdr transport = { .th_sport = htons(traffic.icmp_type << 8),
				    .th_flags = traffic.tcp_flags };
	uint32_t header = ipv4 ? v4.ihl * 4U : sizeof(v6);
	struct __sk_buff packet = {
		.protocol = htons(ipv4 ? ETH_P_IP : ETH_P_IPV6),
		.ifindex = traffic.interface,
		.ingress_ifindex = traffic.incoming ? traffic.interface : 0,
		.data = PACKET,
		.data_end = PACKET + header + (traffic.peer.protocol == IPPROTO_TCP ? sizeof(transport) : 8),
	};

	memcpy(traffic.incoming ? &v4.saddr : &v4.daddr, traffic.peer.address + NET_IPV4_OFFSET, 4);
	memcpy(traffic.incoming ? &v6.ip6_src : &v6.ip6_dst, traffic.peer.address, 16);
	*(traffic.incoming ? &transport.th_sport : &transport.th_dport) = traffic.peer.port;
	memcpy(machine.memory + PACKET, ipv4 ? (void *)&v4 : &v6, ipv4 ? sizeof(v4) : sizeof(v6));
	memcpy(machine.memory + PACKET + header, &transport, sizeof(transport));
	memcpy(machine.memory + CONTEXT, &packet, sizeof(packet));
	return ebpf_run(&machine, code, CONTEXT);
}

static bool may_pass(const struct net_rules *rules, struct traffic traffic)
{
	struct bpf_code code = net_program_packet(arena, rules, maps);

	return run_packet(&code, traffic);
}

static const struct {
	const char *address;
	bool allowed;
} closed_calls[] = {
	{ "127.0.0.1", true },  { "127.255.0.9", true }, { "0.0.0.0", true },
	{ "::1", true },        { "::", true },          { "127.0.0.11", false },
	{ "128.0.0.1", false }, { "1.0.0.127", false },  { "0.0.0.1", false },
	{ "::2", false },       { "::1:0:1", false },    { "::127.0.0.1", false },
	{ "fe80::1", false },   { "0:0:1::1", false },   { "1::ffff:127.0.0.1", false },
};

TEST_EACH(a_closed_network_lets_calls_name_only_loopback, closed_calls, row)
{
	struct net_peer to = peer(IPPROTO_TCP, row->address, 80);

	ck_assert_int_eq(may_call(&none, AF_INET6, to), row->allowed);
	if (net_address_is_ipv4(to.address))
		ck_assert_int_eq(may_call(&none, AF_INET, to), row->allowed);
}

TEST(a_closed_network_passes_packets_only_on_loopback_and_counts_those_that_leave)
{
	struct net_peer v4 = peer(IPPROTO_UDP, "127.0.0.1", 9), v6 = peer(IPPROTO_UDP, "::1", 9);

	for (int incoming = 0; incoming < 2; incoming++) {
		ck_assert(may_pass(&none, (struct traffic){ v4, LO, incoming }));
		ck_assert(may_pass(&none, (struct traffic){ v6, LO, incoming }));
		ck_assert(!may_pass(&none, (struct traffic){ v4, ETH, incoming }));
		ck_assert(!may_pass(&none, (struct traffic){ v6, ETH, incoming }));
	}
	ck_assert_uint_eq(refusals->attempts, 2);
}

TEST(the_kernels_own_icmpv6_is_no_attempt_and_finds_neighbours_only_for_an_allowlist)
{
	struct traffic icmp = { peer(IPPROTO_ICMPV6, "ff02::1:ff00:1", 0), ETH };
	struct net_rules allowlist = { .mode = NET_ALLOWLIST };

	for (unsigned type = 0; type <= UINT8_MAX; type++) {
		icmp.icmp_type = type;
		ck_assert(!may_pass(&none, icmp));
		ck_assert_int_eq(may_pass(&allowlist, icmp),
				 type >= ND_ROUTER_SOLICIT && type <= ND_NEIGHBOR_ADVERT);
	}
	ck_assert_uint_eq(refusals->attempts, 0);
}

TEST(the_resolver_is_closed_on_every_port_unless_dns_is_allowed)
{
	struct net_peer resolver = peer(IPPROTO_UDP, "127.0.0.11", 41234);
	struct net_rules rules = { .mode = NET_ALLOWLIST };

	for (int dns = 0; dns < 2; dns++) {
		rules.dns = dns;
		ck_assert_int_eq(may_call(&rules, AF_INET, resolver), dns);
		ck_assert_int_eq(may_pass(&rules, (struct traffic){ resolver, LO }), dns);
	}
}

TEST(a_flood_of_refusals_is_counted_in_full_and_logged_up_to_a_bound)
{
	struct bpf_code code = net_program_call(arena, &none, maps, AF_INET);
	struct net_peer last = peer(IPPROTO_UDP, "192.0.2.1", NET_LOGGED_ATTEMPTS - 1);

	for (uint16_t port = 0; port < 2 * NET_LOGGED_ATTEMPTS; port++)
		ck_assert(!run_call(&code, peer(IPPROTO_UDP, "192.0.2.1", port)));
	ck_assert_uint_eq(refusals->attempts, 2ULL * NET_LOGGED_ATTEMPTS);
	ck_assert_mem_eq(&refusals->first[NET_LOGGED_ATTEMPTS - 1], &last, sizeof(last));
	ck_assert_mem_eq(refusals + 1, &(struct net_peer){ 0 }, sizeof(last));
}

static const char *const servers[] = { "192.0.2.1", "2001:db8::1" };

TEST_EACH(replies_arrive_but_nothing_unasked_does, servers, server)
{
	struct net_peer tcp = peer(IPPROTO_TCP, *server, 80), udp = peer(IPPROTO_UDP, *server, 80);
	struct net_rule rule = { .prefix = 128, .last_port = UINT16_MAX, .protocols = NET_TCP | NET_UDP };
	struct net_rules rules = { .mode = NET_ALLOWLIST, .allowed = { &rule, 1 } };

	memcpy(rule.address, tcp.address, sizeof(rule.address));
	ck_assert(may_pass(&rules, (struct traffic){ tcp, ETH, true, TH_SYN | TH_ACK }));
	ck_assert(may_pass(&rules, (struct traffic){ tcp, ETH, true, TH_ACK, 3 }));
	ck_assert(!may_pass(&rules, (struct traffic){ tcp, ETH, true, TH_SYN, 3 }));
	ck_assert(!may_pass(&rules, (struct traffic){ tcp, ETH, true, TH_SYN | TH_PUSH }));

	ck_assert(!may_pass(&rules, (struct traffic){ udp, ETH, true }));
	ck_assert(may_pass(&rules, (struct traffic){ udp, ETH, false }));
	ck_assert(may_pass(&rules, (struct traffic){ udp, ETH, true }));
	ck_assert(!may_pass(&rules, (struct traffic){ peer(IPPROTO_UDP, *server, 81), ETH, true }));
	socket_cookie++;
	ck_assert(!may_pass(&rules, (struct traffic){ udp, ETH, true }));
	ck_assert_uint_eq(refusals->attempts, 0);
}

static unsigned seed = 1;

static unsigned below(unsigned limit)
{
	return (unsigned)rand_r(&seed) % limit;
}

static struct net_rule random_rule(void)
{
	struct net_rule rule = { .first_port = below(3) ? below(65536) : 1, .protocols = 1 + below(3) };
	bool ipv4 = below(2);

	for (size_t i = 0; i < sizeof(rule.address); i++)
		rule.address[i] = below(256);
	if (ipv4)
		memcpy(rule.address, net_resolver.address, NET_IPV4_OFFSET);
	rule.prefix = ipv4 ? 96 + below(33) : below(129);
	rule.last_port = rule.first_port + (below(2) ? below(65536 - rule.first_port) : 0);
	return rule;
}

/* On either side of one of the rule's edges. */
static struct net_peer peer_near(const struct net_rule *rule)
{
	static const uint16_t protocols[] = { IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP, IPPROTO_ROUTING };
	uint16_t port = below(2) ? rule->first_port - below(2) : rule->last_port + below(2);
	struct net_peer to = { .port = htons(port), .protocol = protocols[below(4)] };
	unsigned bit = below(2) ? below(128) : (rule->prefix - below(2)) % 128;

	memcpy(to.address, rule->address, sizeof(to.address));
	to.address[bit / 8] ^= 0x80 >> bit % 8;
	return to;
}

static bool is_listed(const struct net_rules *rules, const struct net_peer *to)
{
	unsigned protocol = to->protocol == IPPROTO_TCP ? NET_TCP : to->protocol == IPPROTO_UDP ? NET_UDP : 0;

	EACH(rule, rules->allowed) {
		bool match = net_address_is_ipv4(rule->address) == net_address_is_ipv4(to->address);

		for (unsigned bit = 0; bit < rule->prefix; bit++)
			match &= !((rule->address[bit / 8] ^ to->address[bit / 8]) & 0x80 >> bit % 8);
		if (match && rule->protocols & protocol && ntohs(to->port) >= rule->first_port &&
		    ntohs(to->port) <= rule->last_port)
			return true;
	}
	return false;
}

TEST(the_programs_admit_exactly_what_random_rules_list)
{
	size_t verdicts[2] = { 0 };

	for (int round = 0; round < 200; round++) {
		struct net_rules rules = { .mode = NET_ALLOWLIST };

		for (unsigned count = round ? 1 + below(6) : NET_MAX_RULES; count > 0; count--)
			VEC_PUSH(arena, &rules.allowed, random_rule());

		struct bpf_code call4 = net_program_call(arena, &rules, maps, AF_INET);
		struct bpf_code call6 = net_program_call(arena, &rules, maps, AF_INET6);
		struct bpf_code packet = net_program_packet(arena, &rules, maps);

		flows.len = 0;
		for (int i = 0; i < 200; i++) {
			struct net_peer to = peer_near(&rules.allowed.at[below(rules.allowed.len)]);
			bool listed = is_listed(&rules, &to), ipv4 = net_address_is_ipv4(to.address);

			if (ipv4 && to.address[NET_IPV4_OFFSET] == IN_LOOPBACKNET)
				continue;
			verdicts[listed]++;
			if (run_call(&call6, to) != listed || (ipv4 && run_call(&call4, to) != listed) ||
			    run_packet(&packet, (struct traffic){ to, ETH, .option_words = below(11) }) !=
				    listed)
				ck_abort_msg("round %d, peer %d: expected %d", round, i, listed);
		}
	}
	ck_assert_uint_gt(verdicts[false], 1000);
	ck_assert_uint_gt(verdicts[true], 1000);
}
