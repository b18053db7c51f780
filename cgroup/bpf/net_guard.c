#include "cgroup/bpf/net_guard.h"

#include "runtime/base/fd.h"

#include <string.h>
#include <sys/socket.h>

#define LOG_NAME "sbx_refused"
#define MAX_UDP_FLOWS 4096

/*
 * The packet hooks are the guard. These make a refusal quick and visible: TCP would resend a
 * dropped SYN for minutes, and a call that finds no route never makes a packet to count.
 * Each slows the start, so the rarest call, an unconnected send over IPv6, is left to the packet hooks.
 */
static const struct call_hook {
	const char *name;
	enum bpf_attach_type type;
	int family;
} call_hooks[] = {
	{ "sbx_connect4", BPF_CGROUP_INET4_CONNECT, AF_INET },
	{ "sbx_connect6", BPF_CGROUP_INET6_CONNECT, AF_INET6 },
	{ "sbx_sendmsg4", BPF_CGROUP_UDP4_SENDMSG, AF_INET },
};

static int make_map(const char *name, enum bpf_map_type type, uint32_t key_size, uint32_t value_size,
		    uint32_t entries, struct error *err)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = key_size;
	attr.value_size = value_size;
	attr.max_entries = entries;
	memcpy(attr.map_name, name, strlen(name));

	int map = bpf_call(BPF_MAP_CREATE, &attr);
	return map < 0 ? FAIL_ERRNO(err, "make the eBPF map %s", name) : map;
}

static bool admits_udp(const struct net_rules *rules)
{
	EACH(rule, rules->allowed)
		if (rule->protocols & NET_UDP)
			return rules->mode == NET_ALLOWLIST;
	return false;
}

static int guard_packets(struct bpf_code code, int cgroup, struct error *err)
{
	AUTO_CLOSE int program =
		bpf_load("sbx_packets", BPF_PROG_TYPE_CGROUP_SKB, BPF_CGROUP_INET_INGRESS, &code, err);

	if (program < 0 || bpf_attach(cgroup, program, BPF_CGROUP_INET_INGRESS, err) < 0)
		return -1;
	return bpf_attach(cgroup, program, BPF_CGROUP_INET_EGRESS, err);
}

static int guard_calls(const struct call_hook *hook, struct bpf_code code, int cgroup, struct error *err)
{
	AUTO_CLOSE int program = bpf_load(hook->name, BPF_PROG_TYPE_CGROUP_SOCK_ADDR, hook->type, &code, err);

	return program < 0 ? -1 : bpf_attach(cgroup, program, hook->type, err);
}

int net_guard_attach(struct arena *arena, const struct net_rules *rules, int cgroup, struct error *err)
{
	AUTO_CLOSE int log =
		make_map(LOG_NAME, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), sizeof(struct net_log), 1, err);
	AUTO_CLOSE int flows = -1;

	if (log < 0)
		return -1;
	if (admits_udp(rules)) {
		flows = make_map("sbx_flows", BPF_MAP_TYPE_LRU_HASH, sizeof(struct net_flow), 1,
				 MAX_UDP_FLOWS, err);
		if (flows < 0)
			return -1;
	}

	struct net_maps maps = { log, flows };
	if (guard_packets(net_program_packet(arena, rules, maps), cgroup, err) < 0)
		return -1;
	for (const struct call_hook *hook = call_hooks; hook < call_hooks + ARRAY_LEN(call_hooks); hook++)
		if (guard_calls(hook, net_program_call(arena, rules, maps, hook->family), cgroup, err) < 0)
			return -1;
	return take_fd(&log);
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
int net_guard_find(int cgroup)
{
	struct bpf_attached attached;
	struct error ignored;

	if (bpf_query(cgroup, call_hooks[ARRAY_LEN(call_hooks) - 1].type, &attached, &ignored) < 0)
		return -1;
	for (uint32_t i = attached.count; i-- > 0;) {
		uint32_t id = 0;
		struct bpf_prog_info about_program = { .nr_map_ids = 1, .map_ids = (uintptr_t)&id };
		struct bpf_map_info about_map = { 0 };
		AUTO_CLOSE int program = open_object(BPF_PROG_GET_FD_BY_ID, attached.ids[i], &about_program,
						     sizeof(about_program));
		AUTO_CLOSE int map = open_object(BPF_MAP_GET_FD_BY_ID, id, &about_map, sizeof(about_map));

		if (program >= 0 && map >= 0 && strcmp(about_map.name, LOG_NAME) == 0 &&
		    about_map.key_size == sizeof(uint32_t) && about_map.value_size == sizeof(struct net_log))
			return take_fd(&map);
	}
	return -1;
}

int net_guard_read(int map, struct net_log *log)
{
	uint32_t key = 0;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = (uint32_t)map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)log;
	return bpf_call(BPF_MAP_LOOKUP_ELEM, &attr);
}
