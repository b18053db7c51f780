#include "cgroup/net_guard.h"

#include "runtime/base/fd.h"

#include <string.h>
#include <sys/socket.h>

#define DENIALS_NAME "sbx_denials"
#define MAX_UDP_FLOWS 4096

/*
 * The two packet hooks are the guard. The others make a refusal quick and visible: TCP would
 * resend a dropped SYN for minutes, and a call that finds no route never makes a packet to count.
 */
static const struct hook {
	const char *name;
	enum bpf_attach_type type;
	int family; /* of the calls that it judges, or 0 for packets */
} hooks[] = {
	{ "sbx_egress", BPF_CGROUP_INET_EGRESS, 0 },
	{ "sbx_ingress", BPF_CGROUP_INET_INGRESS, 0 },
	{ "sbx_connect4", BPF_CGROUP_INET4_CONNECT, AF_INET },
	{ "sbx_connect6", BPF_CGROUP_INET6_CONNECT, AF_INET6 },
	{ "sbx_sendmsg4", BPF_CGROUP_UDP4_SENDMSG, AF_INET },
	{ "sbx_sendmsg6", BPF_CGROUP_UDP6_SENDMSG, AF_INET6 },
};

static int make_map(const char *name, enum bpf_map_type type, size_t key_size, uint32_t entries,
		    struct error *err)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = (uint32_t)key_size;
	attr.value_size = sizeof(uint64_t);
	attr.max_entries = entries;
	memcpy(attr.map_name, name, strlen(name));

	int map = bpf_call(BPF_MAP_CREATE, &attr);
	return map < 0 ? FAIL_ERRNO(err, "make the eBPF map %s", name) : map;
}

/* value is the next key for BPF_MAP_GET_NEXT_KEY. */
static int use_map(enum bpf_cmd command, int map, const void *key, void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = (uint32_t)map;
	attr.key = (uintptr_t)key;
	attr.value = (uintptr_t)value;
	return bpf_call(command, &attr);
}

static bool admits_udp(const struct net_rules *rules)
{
	EACH(rule, rules->allowed)
		if (rule->protocols & NET_UDP)
			return rules->mode == NET_ALLOWLIST;
	return false;
}

int net_guard_maps(const struct net_rules *rules, struct net_maps *maps, struct error *err)
{
	maps->flows = -1;
	maps->denials = make_map(DENIALS_NAME, BPF_MAP_TYPE_HASH, sizeof(struct net_peer),
				 NET_MAX_DESTINATIONS + 1, err);
	if (maps->denials < 0)
		return -1;
	if (use_map(BPF_MAP_UPDATE_ELEM, maps->denials, &(struct net_peer){ 0 }, &(uint64_t){ 0 }) < 0)
		return FAIL_ERRNO(err, "fill the eBPF map " DENIALS_NAME);
	if (!admits_udp(rules))
		return 0;
	maps->flows =
		make_map("sbx_flows", BPF_MAP_TYPE_LRU_HASH, sizeof(struct net_flow), MAX_UDP_FLOWS, err);
	return maps->flows < 0 ? -1 : 0;
}

static int attach_hook(struct arena *arena, const struct hook *hook, const struct net_rules *rules,
		       struct net_maps maps, int cgroup, struct error *err)
{
	enum bpf_prog_type type = hook->family ? BPF_PROG_TYPE_CGROUP_SOCK_ADDR : BPF_PROG_TYPE_CGROUP_SKB;
	struct bpf_code code;

	if (hook->family)
		code = net_program_call(arena, rules, maps, hook->family);
	else if (hook->type == BPF_CGROUP_INET_EGRESS)
		code = net_program_egress(arena, rules, maps);
	else
		code = net_program_ingress(arena, rules, maps);

	AUTO_CLOSE int program = bpf_load(hook->name, type, hook->type, &code, err);
	return program < 0 ? -1 : bpf_attach(cgroup, program, hook->type, err);
}

int net_guard_attach(struct arena *arena, const struct net_rules *rules, int cgroup, struct error *err)
{
	struct net_maps maps;
	int result = net_guard_maps(rules, &maps, err);

	for (size_t i = 0; result == 0 && i < ARRAY_LEN(hooks); i++)
		result = attach_hook(arena, &hooks[i], rules, maps, cgroup, err);
	close_fd(&maps.denials);
	close_fd(&maps.flows);
	return result;
}

/* Opens a program or a map by its ID, and describes it. */
static int open_object(enum bpf_cmd command, uint32_t id, void *info, size_t size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = id;

	AUTO_CLOSE int object = bpf_call(command, &attr);
	attr.info.bpf_fd = (uint32_t)object;
	attr.info.info_len = (uint32_t)size;
	attr.info.info = (uintptr_t)info;
	return object < 0 || bpf_call(BPF_OBJ_GET_INFO_BY_FD, &attr) < 0 ? -1 : take_fd(&object);
}

/* The last hook is attached last, so its map is found only under a whole guard. It uses no other map. */
static int open_denials(int cgroup, struct error *err)
{
	struct bpf_attached attached;

	if (bpf_query(cgroup, hooks[ARRAY_LEN(hooks) - 1].type, &attached, err) < 0)
		return -1;
	for (uint32_t i = attached.count; i-- > 0;) {
		uint32_t id = 0;
		struct bpf_prog_info about_program = { .nr_map_ids = 1, .map_ids = (uintptr_t)&id };
		struct bpf_map_info about_map = { 0 };
		AUTO_CLOSE int program = open_object(BPF_PROG_GET_FD_BY_ID, attached.ids[i], &about_program,
						     sizeof(about_program));
		AUTO_CLOSE int map = open_object(BPF_MAP_GET_FD_BY_ID, id, &about_map, sizeof(about_map));

		if (program >= 0 && map >= 0 && strcmp(about_map.name, DENIALS_NAME) == 0 &&
		    about_map.key_size == sizeof(struct net_peer) && about_map.value_size == sizeof(uint64_t))
			return take_fd(&map);
	}
	return FAIL(err, "the cgroup has no network guard");
}

int net_guard_counts(struct arena *arena, int cgroup, struct net_counts *counts, struct error *err)
{
	AUTO_CLOSE int map = open_denials(cgroup, err);
	struct net_count entry = { 0 };

	if (map < 0)
		return -1;
	for (void *key = NULL; use_map(BPF_MAP_GET_NEXT_KEY, map, key, &entry.peer) == 0; key = &entry.peer) {
		if (use_map(BPF_MAP_LOOKUP_ELEM, map, &entry.peer, &entry.count) < 0)
			return FAIL_ERRNO(err, "read the eBPF map " DENIALS_NAME);
		if (entry.count > 0)
			VEC_PUSH(arena, counts, entry);
	}
	return 0;
}
