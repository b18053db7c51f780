/* Each program gathers a struct net_flow on its stack, decides, and returns 1 to allow or 0 to refuse. */
#include "cgroup/net_program.h"

#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

#define FLOW ((int)-sizeof(struct net_flow))
#define PEER(member) (FLOW + (int)offsetof(struct net_peer, member))
#define SCRATCH (FLOW - 8)

/* Registers that outlive a call to a helper. */
#define CONTEXT BPF_REG_6
#define TRANSPORT BPF_REG_7 /* the offset of the TCP or UDP header */

/* The jumps that wait for a place further on. */
struct label {
	VEC_MEMBERS(size_t);
};

struct program {
	struct arena *arena;
	const struct net_rules *rules;
	struct net_maps maps;
	struct bpf_code code;
	struct label allow, refuse;
};

/* What a call may name to reach loopback. The unspecified addresses lead there too. */
static const struct net_rule loopback[] = {
	{ .address = { [10] = 0xff, 0xff, 127 }, .prefix = 104 },
	{ .address = { [10] = 0xff, 0xff }, .prefix = 128 },
	{ .address = { 0 }, .prefix = 127 },
};

static const struct net_rule any_ipv4 = { .address = { [10] = 0xff, 0xff }, .prefix = 96 };

static void emit(struct program *p, struct bpf_insn insn)
{
	VEC_PUSH(p->arena, &p->code, insn);
}

static void jump(struct program *p, struct label *to, struct bpf_insn insn)
{
	VEC_PUSH(p->arena, to, p->code.len);
	emit(p, insn);
}

static void place(struct program *p, struct label *label)
{
	EACH(from, *label)
		p->code.at[*from].off = (int16_t)(p->code.len - *from - 1);
	label->len = 0;
}

static void finish(struct program *p, bool allowed)
{
	emit(p, INSN_ALU32(BPF_MOV, BPF_REG_0, allowed));
	emit(p, INSN_EXIT);
}

static void point_to_stack(struct program *p, int reg, int offset)
{
	emit(p, INSN_ALU64_REG(BPF_MOV, reg, BPF_REG_10));
	emit(p, INSN_ALU64(BPF_ADD, reg, offset));
}

static void clear_stack(struct program *p, int from, size_t size)
{
	for (size_t done = 0; done < size; done += 8)
		emit(p, INSN(BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, from + (int)done, 0));
}

/* Calls a map helper with the key on the stack. An update adds it, if it is missing, with the value 0. */
static void call_map(struct program *p, enum bpf_func_id helper, int map)
{
	emit(p, INSN(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, map));
	emit(p, INSN(0, 0, 0, 0, 0));
	point_to_stack(p, BPF_REG_2, FLOW);
	if (helper == BPF_FUNC_map_update_elem) {
		clear_stack(p, SCRATCH, sizeof(uint64_t));
		point_to_stack(p, BPF_REG_3, SCRATCH);
		emit(p, INSN_ALU32(BPF_MOV, BPF_REG_4, BPF_NOEXIST));
	}
	emit(p, INSN_CALL(helper));
}

static void unless_address(struct program *p, const struct net_rule *rule, size_t from, struct label *miss)
{
	for (size_t offset = from; offset * 8 < rule->prefix; offset += 4) {
		struct net_word word = net_rule_word(rule, offset);

		emit(p, INSN_LOAD(BPF_W, BPF_REG_0, BPF_REG_10, PEER(address) + (int)offset));
		if (word.mask != UINT32_MAX)
			emit(p, INSN_ALU32(BPF_AND, BPF_REG_0, word.mask));
		jump(p, miss, INSN_JUMP32(BPF_JNE, BPF_REG_0, word.value, 0));
	}
}

static void unless_protocol(struct program *p, unsigned protocols, struct label *miss)
{
	emit(p, INSN_LOAD(BPF_B, BPF_REG_0, BPF_REG_10, PEER(protocol)));
	if (protocols == (NET_TCP | NET_UDP))
		emit(p, INSN_JUMP32(BPF_JEQ, BPF_REG_0, IPPROTO_UDP, 1));
	jump(p, miss, INSN_JUMP32(BPF_JNE, BPF_REG_0, protocols & NET_TCP ? IPPROTO_TCP : IPPROTO_UDP, 0));
}

/* The peer's family is known to be the rule's. A rule with no protocols is about the address alone. */
static void if_rule(struct program *p, const struct net_rule *rule, struct label *hit)
{
	struct label miss = { 0 };

	unless_address(p, rule, net_rule_is_ipv4(rule) ? NET_IPV4_OFFSET : 0, &miss);
	if (rule->protocols) {
		unless_protocol(p, rule->protocols, &miss);
		emit(p, INSN_LOAD(BPF_H, BPF_REG_0, BPF_REG_10, PEER(port)));
		emit(p, INSN(BPF_ALU | BPF_END | BPF_TO_BE, BPF_REG_0, 0, 0, 16));
		emit(p, INSN_ALU32(BPF_SUB, BPF_REG_0, rule->first_port));
		jump(p, &miss, INSN_JUMP32(BPF_JGT, BPF_REG_0, rule->last_port - rule->first_port, 0));
	}
	jump(p, hit, INSN_SKIP(0));
	place(p, &miss);
}

static void if_listed(struct program *p, int family, struct label *hit)
{
	EACH(rule, p->rules->allowed)
		if (p->rules->mode == NET_ALLOWLIST && rule->protocols &&
		    net_rule_is_ipv4(rule) == (family == AF_INET))
			if_rule(p, rule, hit);
}

static void refuse_resolver(struct program *p, int family)
{
	if (family == AF_INET && !p->rules->dns)
		if_rule(p, &net_resolver, &p->refuse);
}

/* Ends a program for outgoing traffic: whatever has not jumped to allow is counted and refused. */
static struct bpf_code count_and_refuse(struct program *p)
{
	struct label found = { 0 };

	place(p, &p->refuse);
	call_map(p, BPF_FUNC_map_update_elem, p->maps.denials);
	call_map(p, BPF_FUNC_map_lookup_elem, p->maps.denials);
	jump(p, &found, INSN_JUMP64(BPF_JNE, BPF_REG_0, 0, 0));
	clear_stack(p, FLOW, sizeof(struct net_peer));
	call_map(p, BPF_FUNC_map_lookup_elem, p->maps.denials);
	jump(p, &p->refuse, INSN_JUMP64(BPF_JEQ, BPF_REG_0, 0, 0));
	place(p, &found);
	emit(p, INSN_ALU64(BPF_MOV, BPF_REG_1, 1));
	emit(p, INSN(BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_0, BPF_REG_1, 0, BPF_ADD));
	place(p, &p->refuse);
	finish(p, false);
	place(p, &p->allow);
	finish(p, true);
	return p->code;
}

static void start_peer(struct program *p)
{
	emit(p, INSN_ALU64_REG(BPF_MOV, CONTEXT, BPF_REG_1));
	clear_stack(p, FLOW, sizeof(struct net_peer));
}

static void mark_ipv4(struct program *p)
{
	emit(p, INSN(BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, 0, PEER(address) + 8, htonl(0xffff)));
}

static void copy_from_context(struct program *p, size_t field, int size, int to)
{
	emit(p, INSN_LOAD(BPF_W, BPF_REG_0, CONTEXT, field));
	emit(p, INSN_STORE(size, BPF_REG_10, to, BPF_REG_0));
}

static void judge_call(struct program *p, int family)
{
	refuse_resolver(p, family);
	for (size_t i = 0; i < ARRAY_LEN(loopback); i++)
		if (net_rule_is_ipv4(&loopback[i]) == (family == AF_INET))
			if_rule(p, &loopback[i], &p->allow);
	if_listed(p, family, &p->allow);
}

struct bpf_code net_program_call(struct arena *arena, const struct net_rules *rules, struct net_maps maps,
				 int family)
{
	struct program *p = &(struct program){ .arena = arena, .rules = rules, .maps = maps };
	struct label ipv6 = { 0 };

	start_peer(p);
	copy_from_context(p, offsetof(struct bpf_sock_addr, user_port), BPF_H, PEER(port));
	copy_from_context(p, offsetof(struct bpf_sock_addr, protocol), BPF_B, PEER(protocol));
	if (family == AF_INET) {
		mark_ipv4(p);
		copy_from_context(p, offsetof(struct bpf_sock_addr, user_ip4), BPF_W,
				  PEER(address) + NET_IPV4_OFFSET);
		judge_call(p, AF_INET);
		return count_and_refuse(p);
	}
	for (int offset = 0; offset < 16; offset += 4)
		copy_from_context(p, offsetof(struct bpf_sock_addr, user_ip6) + (size_t)offset, BPF_W,
				  PEER(address) + offset);
	unless_address(p, &any_ipv4, 0, &ipv6);
	judge_call(p, AF_INET);
	jump(p, &p->refuse, INSN_SKIP(0));
	place(p, &ipv6);
	judge_call(p, AF_INET6);
	return count_and_refuse(p);
}

/* Copies from the packet, at the offset that R2 holds, to the stack. */
static void load_bytes(struct program *p, int to, size_t size)
{
	emit(p, INSN_ALU64_REG(BPF_MOV, BPF_REG_1, CONTEXT));
	point_to_stack(p, BPF_REG_3, to);
	emit(p, INSN_ALU32(BPF_MOV, BPF_REG_4, size));
	emit(p, INSN_CALL(BPF_FUNC_skb_load_bytes));
}

static void copy_from_ip(struct program *p, size_t offset, int to, size_t size)
{
	emit(p, INSN_ALU32(BPF_MOV, BPF_REG_2, offset));
	load_bytes(p, to, size);
}

static void copy_from_transport(struct program *p, size_t offset, int to, size_t size)
{
	emit(p, INSN_ALU32_REG(BPF_MOV, BPF_REG_2, TRANSPORT));
	emit(p, INSN_ALU32(BPF_ADD, BPF_REG_2, offset));
	load_bytes(p, to, size);
}

/* An IPv6 extension header stands as the protocol, which no rule admits. */
static void read_packet(struct program *p, int family, bool outgoing)
{
	struct label portless = { 0 };

	if (family == AF_INET) {
		mark_ipv4(p);
		copy_from_ip(p, outgoing ? offsetof(struct iphdr, daddr) : offsetof(struct iphdr, saddr),
			     PEER(address) + NET_IPV4_OFFSET, 4);
		copy_from_ip(p, offsetof(struct iphdr, protocol), PEER(protocol), 1);
		copy_from_ip(p, 0, SCRATCH, 1);
		emit(p, INSN_LOAD(BPF_B, TRANSPORT, BPF_REG_10, SCRATCH));
		emit(p, INSN_ALU32(BPF_AND, TRANSPORT, 0xf)); /* the header's length, in words */
		emit(p, INSN_ALU32(BPF_MUL, TRANSPORT, 4));
	} else {
		copy_from_ip(p,
			     outgoing ? offsetof(struct ip6_hdr, ip6_dst) : offsetof(struct ip6_hdr, ip6_src),
			     PEER(address), 16);
		copy_from_ip(p, offsetof(struct ip6_hdr, ip6_nxt), PEER(protocol), 1);
		emit(p, INSN_ALU32(BPF_MOV, TRANSPORT, sizeof(struct ip6_hdr)));
	}
	/* TCP and UDP have their ports in the same place. */
	unless_protocol(p, NET_TCP | NET_UDP, &portless);
	copy_from_transport(p, outgoing ? offsetof(struct tcphdr, dest) : offsetof(struct tcphdr, source),
			    PEER(port), 2);
	place(p, &portless);
}

static void unless_ipv4_packet(struct program *p, struct label *ipv6)
{
	emit(p, INSN_LOAD(BPF_W, BPF_REG_0, CONTEXT, offsetof(struct __sk_buff, protocol)));
	jump(p, ipv6, INSN_JUMP32(BPF_JNE, BPF_REG_0, htons(ETH_P_IP), 0));
}

static void allow_interface(struct program *p, int context, size_t field)
{
	emit(p, INSN_LOAD(BPF_W, BPF_REG_0, context, field));
	jump(p, &p->allow, INSN_JUMP32(BPF_JEQ, BPF_REG_0, NET_LOOPBACK_INDEX, 0));
}

static void call_flows(struct program *p, enum bpf_func_id helper)
{
	emit(p, INSN_ALU64_REG(BPF_MOV, BPF_REG_1, CONTEXT));
	emit(p, INSN_CALL(BPF_FUNC_get_socket_cookie));
	emit(p,
	     INSN_STORE(BPF_DW, BPF_REG_10, FLOW + (int)offsetof(struct net_flow, socket_cookie), BPF_REG_0));
	call_map(p, helper, p->maps.flows);
}

static void judge_egress(struct program *p, int family, struct label *listed)
{
	read_packet(p, family, true);
	refuse_resolver(p, family);
	allow_interface(p, CONTEXT, offsetof(struct __sk_buff, ifindex));
	if_listed(p, family, listed);
	jump(p, &p->refuse, INSN_SKIP(0));
}

struct bpf_code net_program_egress(struct arena *arena, const struct net_rules *rules, struct net_maps maps)
{
	struct program *p = &(struct program){ .arena = arena, .rules = rules, .maps = maps };
	struct label ipv6 = { 0 }, udp_flow = { 0 };
	struct label *listed = maps.flows < 0 ? &p->allow : &udp_flow;

	start_peer(p);
	unless_ipv4_packet(p, &ipv6);
	judge_egress(p, AF_INET, listed);
	place(p, &ipv6);
	judge_egress(p, AF_INET6, listed);
	if (udp_flow.len > 0) {
		place(p, &udp_flow);
		unless_protocol(p, NET_UDP, &p->allow);
		call_flows(p, BPF_FUNC_map_update_elem);
		jump(p, &p->allow, INSN_SKIP(0));
	}
	return count_and_refuse(p);
}

/* TCP needs no state: with every opening SYN dropped, each connection is one that egress allowed. */
static void allow_replies(struct program *p)
{
	struct label ipv6 = { 0 }, parsed = { 0 }, not_tcp = { 0 };

	start_peer(p);
	unless_ipv4_packet(p, &ipv6);
	read_packet(p, AF_INET, false);
	jump(p, &parsed, INSN_SKIP(0));
	place(p, &ipv6);
	read_packet(p, AF_INET6, false);
	place(p, &parsed);

	unless_protocol(p, NET_TCP, &not_tcp);
	copy_from_transport(p, offsetof(struct tcphdr, th_flags), SCRATCH, 1);
	emit(p, INSN_LOAD(BPF_B, BPF_REG_0, BPF_REG_10, SCRATCH));
	emit(p, INSN_ALU32(BPF_AND, BPF_REG_0, TH_SYN | TH_ACK));
	jump(p, &p->allow, INSN_JUMP32(BPF_JNE, BPF_REG_0, TH_SYN, 0));
	place(p, &not_tcp);
	if (p->maps.flows >= 0) {
		call_flows(p, BPF_FUNC_map_lookup_elem);
		jump(p, &p->allow, INSN_JUMP64(BPF_JNE, BPF_REG_0, 0, 0));
	}
}

struct bpf_code net_program_ingress(struct arena *arena, const struct net_rules *rules, struct net_maps maps)
{
	struct program *p = &(struct program){ .arena = arena, .rules = rules, .maps = maps };

	allow_interface(p, BPF_REG_1, offsetof(struct __sk_buff, ingress_ifindex));
	if (rules->mode == NET_ALLOWLIST)
		allow_replies(p);
	finish(p, false);
	place(p, &p->allow);
	finish(p, true);
	return p->code;
}
