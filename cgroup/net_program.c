/*
 * Every sandbox waits for the verifier, whose time goes by the instruction. So the peer is kept
 * in registers, and the programs for a closed network use no stack and call no helper.
 */
#include "cgroup/net_program.h"

#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

enum {
	TEMP = BPF_REG_0,
	CONTEXT = BPF_REG_1,
	PORT = BPF_REG_2, /* in network order */
	PROTOCOL = BPF_REG_3,
	CURSOR = BPF_REG_4, /* into the packet or the log */
	PACKET_END = BPF_REG_5,
	ADDRESS = BPF_REG_6, /* and the three that follow, a word in each */
	IPV4 = ADDRESS + 3,
	STACK = BPF_REG_10
};

#define IPV4_MARK htonl(0xffff) /* the third word of ::ffff:a.b.c.d */
#define ON_STACK(member) ((int)offsetof(struct net_flow, member) - (int)sizeof(struct net_flow))

/* The jumps that wait for a place further on. */
struct label {
	VEC_MEMBERS(size_t);
};

struct program {
	struct arena *arena;
	const struct net_rules *rules;
	struct net_maps maps;
	struct bpf_code code;
	struct label allow, refuse, drop; /* a refusal is counted, and a drop is not */
};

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

/* kind is BPF_PSEUDO_MAP_FD for the map itself, or BPF_PSEUDO_MAP_VALUE for its one value. */
static void load_map(struct program *p, int reg, int kind, int map)
{
	emit(p, INSN(BPF_LD | BPF_IMM | BPF_DW, reg, kind, 0, map));
	emit(p, INSN(0, 0, 0, 0, 0));
}

static void unless_rule(struct program *p, const struct net_rule *rule, struct label *miss)
{
	for (size_t at = net_rule_is_ipv4(rule) ? NET_IPV4_OFFSET : 0; at * 8 < rule->prefix; at += 4) {
		struct net_word word = net_rule_word(rule, at);

		emit(p, INSN_ALU32(BPF_MOV, TEMP, word.value));
		emit(p, INSN_ALU32_REG(BPF_XOR, TEMP, ADDRESS + at / 4));
		jump(p, miss, INSN_JUMP32(BPF_JSET, TEMP, word.mask, 0));
	}
	emit(p, INSN_ALU32_REG(BPF_MOV, TEMP, PORT));
	emit(p, INSN(BPF_ALU | BPF_END | BPF_TO_BE, TEMP, 0, 0, 16));
	emit(p, INSN_ALU32(BPF_SUB, TEMP, rule->first_port));
	jump(p, miss, INSN_JUMP32(BPF_JGT, TEMP, rule->last_port - rule->first_port, 0));
}

static void if_listed(struct program *p, int family, struct label *tcp, struct label *udp)
{
	struct label miss = { 0 };

	EACH(rule, p->rules->allowed) {
		if (p->rules->mode != NET_ALLOWLIST || net_rule_is_ipv4(rule) != (family == AF_INET))
			continue;
		unless_rule(p, rule, &miss);
		if (rule->protocols & NET_TCP)
			jump(p, tcp, INSN_JUMP32(BPF_JEQ, PROTOCOL, IPPROTO_TCP, 0));
		if (rule->protocols & NET_UDP)
			jump(p, udp, INSN_JUMP32(BPF_JEQ, PROTOCOL, IPPROTO_UDP, 0));
		place(p, &miss);
	}
}

static void refuse_resolver(struct program *p)
{
	jump(p, &p->refuse,
	     INSN_JUMP32(BPF_JEQ, IPV4, net_rule_word(&net_resolver, NET_IPV4_OFFSET).value, 0));
}

/* Leaves the log in CURSOR, and the number of earlier attempts in TEMP. */
static void count_refusal(struct program *p)
{
	place(p, &p->refuse);
	load_map(p, CURSOR, BPF_PSEUDO_MAP_VALUE, p->maps.log);
	emit(p, INSN_ALU64(BPF_MOV, TEMP, 1));
	emit(p, INSN(BPF_STX | BPF_ATOMIC | BPF_DW, CURSOR, TEMP, offsetof(struct net_log, attempts),
		     BPF_ADD | BPF_FETCH));
}

static void log_peer(struct program *p, int family)
{
	size_t address = offsetof(struct net_log, first[0].address);

	jump(p, &p->drop, INSN_JUMP64(BPF_JGE, TEMP, NET_LOGGED_ATTEMPTS, 0));
	emit(p, INSN_ALU64(BPF_MUL, TEMP, sizeof(struct net_peer)));
	emit(p, INSN_ALU64_REG(BPF_ADD, CURSOR, TEMP));
	if (family == AF_INET)
		emit(p, INSN(BPF_ST | BPF_MEM | BPF_W, CURSOR, 0, address + 8, IPV4_MARK));
	for (size_t word = family == AF_INET ? 3 : 0; word < 4; word++)
		emit(p, INSN_STORE(BPF_W, CURSOR, address + word * 4, ADDRESS + word));
	emit(p, INSN_STORE(BPF_H, CURSOR, offsetof(struct net_log, first[0].port), PORT));
	emit(p, INSN_STORE(BPF_H, CURSOR, offsetof(struct net_log, first[0].protocol), PROTOCOL));
}

static struct bpf_code finish(struct program *p)
{
	place(p, &p->drop);
	emit(p, INSN_ALU32(BPF_MOV, BPF_REG_0, 0));
	emit(p, INSN_EXIT);
	place(p, &p->allow);
	emit(p, INSN_ALU32(BPF_MOV, BPF_REG_0, 1));
	emit(p, INSN_EXIT);
	return p->code;
}

/* 127.0.0.0/8 is loopback, and 0.0.0.0 leads there. */
static void judge_ipv4_call(struct program *p)
{
	if (!p->rules->dns)
		refuse_resolver(p);
	jump(p, &p->allow, INSN_JUMP32(BPF_JEQ, IPV4, 0, 0));
	emit(p, INSN_ALU32(BPF_MOV, TEMP, htonl(IN_CLASSA_NET)));
	emit(p, INSN_ALU32_REG(BPF_AND, TEMP, IPV4));
	jump(p, &p->allow, INSN_JUMP32(BPF_JEQ, TEMP, htonl(INADDR_LOOPBACK & IN_CLASSA_NET), 0));
	if_listed(p, AF_INET, &p->allow, &p->allow);
}

/* ::1 is loopback, and :: leads there. A mapped address is IPv4. */
static void judge_ipv6_call(struct program *p)
{
	struct label remote = { 0 }, mapped = { 0 };

	emit(p, INSN_ALU32_REG(BPF_MOV, TEMP, ADDRESS));
	emit(p, INSN_ALU32_REG(BPF_OR, TEMP, ADDRESS + 1));
	jump(p, &remote, INSN_JUMP32(BPF_JNE, TEMP, 0, 0));
	jump(p, &mapped, INSN_JUMP32(BPF_JEQ, ADDRESS + 2, IPV4_MARK, 0));
	emit(p, INSN_ALU32(BPF_MOV, TEMP, ~htonl(1)));
	emit(p, INSN_ALU32_REG(BPF_AND, TEMP, ADDRESS + 3));
	emit(p, INSN_ALU32_REG(BPF_OR, TEMP, ADDRESS + 2));
	jump(p, &p->allow, INSN_JUMP32(BPF_JEQ, TEMP, 0, 0));
	place(p, &remote);
	if_listed(p, AF_INET6, &p->allow, &p->allow);
	jump(p, &p->refuse, INSN_SKIP(0));
	place(p, &mapped);
	judge_ipv4_call(p);
}

struct bpf_code net_program_call(struct arena *arena, const struct net_rules *rules, struct net_maps maps,
				 int family)
{
	struct program *p = &(struct program){ .arena = arena, .rules = rules, .maps = maps };

	emit(p, INSN_LOAD(BPF_W, PORT, CONTEXT, offsetof(struct bpf_sock_addr, user_port)));
	emit(p, INSN_LOAD(BPF_W, PROTOCOL, CONTEXT, offsetof(struct bpf_sock_addr, protocol)));
	if (family == AF_INET) {
		emit(p, INSN_LOAD(BPF_W, IPV4, CONTEXT, offsetof(struct bpf_sock_addr, user_ip4)));
		judge_ipv4_call(p);
	} else {
		for (size_t word = 0; word < 4; word++)
			emit(p, INSN_LOAD(BPF_W, ADDRESS + word, CONTEXT,
					  offsetof(struct bpf_sock_addr, user_ip6) + word * 4));
		judge_ipv6_call(p);
	}
	count_refusal(p);
	log_peer(p, family);
	return finish(p);
}

static void need_bytes(struct program *p, size_t size)
{
	emit(p, INSN_ALU64_REG(BPF_MOV, TEMP, CURSOR));
	emit(p, INSN_ALU64(BPF_ADD, TEMP, size));
	jump(p, &p->drop, INSN(BPF_JMP | BPF_X | BPF_JGT, TEMP, PACKET_END, 0, 0));
}

/* Leaves CURSOR on the TCP or UDP header. An IPv6 extension header stands as the protocol: none is listed. */
static void read_peer(struct program *p, int family, bool outgoing)
{
	if (family == AF_INET) {
		need_bytes(p, sizeof(struct iphdr));
		emit(p, INSN_ALU32(BPF_MOV, ADDRESS, 0));
		emit(p, INSN_ALU32(BPF_MOV, ADDRESS + 1, 0));
		emit(p, INSN_ALU32(BPF_MOV, ADDRESS + 2, IPV4_MARK));
		emit(p, INSN_LOAD(BPF_W, IPV4, CURSOR,
				  outgoing ? offsetof(struct iphdr, daddr) : offsetof(struct iphdr, saddr)));
		emit(p, INSN_LOAD(BPF_B, PROTOCOL, CURSOR, offsetof(struct iphdr, protocol)));
		emit(p, INSN_LOAD(BPF_B, TEMP, CURSOR, 0));
		emit(p, INSN_ALU64(BPF_AND, TEMP, 0xf)); /* the header's length, in words */
		emit(p, INSN_ALU64(BPF_MUL, TEMP, 4));
		emit(p, INSN_ALU64_REG(BPF_ADD, CURSOR, TEMP));
	} else {
		size_t address =
			outgoing ? offsetof(struct ip6_hdr, ip6_dst) : offsetof(struct ip6_hdr, ip6_src);

		need_bytes(p, sizeof(struct ip6_hdr));
		for (size_t word = 0; word < 4; word++)
			emit(p, INSN_LOAD(BPF_W, ADDRESS + word, CURSOR, address + word * 4));
		emit(p, INSN_LOAD(BPF_B, PROTOCOL, CURSOR, offsetof(struct ip6_hdr, ip6_nxt)));
		emit(p, INSN_ALU64(BPF_ADD, CURSOR, sizeof(struct ip6_hdr)));
	}
	/* TCP and UDP have their ports in the same place. */
	need_bytes(p, offsetof(struct tcphdr, seq));
	emit(p, INSN_LOAD(BPF_H, PORT, CURSOR,
			  outgoing ? offsetof(struct tcphdr, dest) : offsetof(struct tcphdr, source)));
}

/* An update stores a value that nobody reads. */
static void call_flows(struct program *p, enum bpf_func_id helper)
{
	for (int word = 0; word < 4; word++)
		emit(p, INSN_STORE(BPF_W, STACK, ON_STACK(address) + word * 4, ADDRESS + word));
	emit(p, INSN_STORE(BPF_W, STACK, ON_STACK(port), PORT));
	emit(p, INSN_STORE(BPF_W, STACK, ON_STACK(protocol), PROTOCOL));
	emit(p, INSN_CALL(BPF_FUNC_get_socket_cookie));
	emit(p, INSN_STORE(BPF_DW, STACK, ON_STACK(socket_cookie), BPF_REG_0));
	load_map(p, BPF_REG_1, BPF_PSEUDO_MAP_FD, p->maps.flows);
	emit(p, INSN_ALU64_REG(BPF_MOV, BPF_REG_2, STACK));
	emit(p, INSN_ALU64(BPF_ADD, BPF_REG_2, ON_STACK(address)));
	emit(p, INSN_ALU64_REG(BPF_MOV, BPF_REG_3, BPF_REG_2));
	emit(p, INSN_ALU64(BPF_MOV, BPF_REG_4, BPF_ANY));
	emit(p, INSN_CALL(helper));
}

static void unless_ipv4_packet(struct program *p, struct label *ipv6)
{
	emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, protocol)));
	jump(p, ipv6, INSN_JUMP32(BPF_JNE, TEMP, htons(ETH_P_IP), 0));
}

static void judge_outgoing(struct program *p)
{
	struct label ipv6 = { 0 }, udp = { 0 };

	unless_ipv4_packet(p, &ipv6);
	read_peer(p, AF_INET, true);
	if_listed(p, AF_INET, &p->allow, &udp);
	jump(p, &p->refuse, INSN_SKIP(0));
	place(p, &ipv6);
	read_peer(p, AF_INET6, true);
	if_listed(p, AF_INET6, &p->allow, &udp);
	jump(p, &p->refuse, INSN_SKIP(0));
	if (udp.len == 0)
		return;
	place(p, &udp);
	call_flows(p, BPF_FUNC_map_update_elem);
	jump(p, &p->allow, INSN_SKIP(0));
}

/* TCP needs no state: with every opening SYN dropped, each connection is one that was allowed to leave. */
static void judge_incoming(struct program *p)
{
	struct label ipv6 = { 0 }, parsed = { 0 }, not_tcp = { 0 };

	unless_ipv4_packet(p, &ipv6);
	read_peer(p, AF_INET, false);
	jump(p, &parsed, INSN_SKIP(0));
	place(p, &ipv6);
	read_peer(p, AF_INET6, false);
	place(p, &parsed);

	jump(p, &not_tcp, INSN_JUMP32(BPF_JNE, PROTOCOL, IPPROTO_TCP, 0));
	need_bytes(p, sizeof(struct tcphdr));
	emit(p, INSN_LOAD(BPF_B, TEMP, CURSOR, offsetof(struct tcphdr, th_flags)));
	emit(p, INSN_ALU32(BPF_AND, TEMP, TH_SYN | TH_ACK));
	jump(p, &p->allow, INSN_JUMP32(BPF_JNE, TEMP, TH_SYN, 0));
	place(p, &not_tcp);
	if (p->maps.flows >= 0) {
		call_flows(p, BPF_FUNC_map_lookup_elem);
		jump(p, &p->allow, INSN_JUMP64(BPF_JNE, BPF_REG_0, 0, 0));
	}
	jump(p, &p->drop, INSN_SKIP(0));
}

/* Where IPv4 has its destination, IPv6 has the middle of its source, which for ::1 is 0. */
static void judge_loopback(struct program *p)
{
	if (!p->rules->dns) {
		need_bytes(p, sizeof(struct iphdr));
		emit(p, INSN_LOAD(BPF_W, IPV4, CURSOR, offsetof(struct iphdr, daddr)));
		refuse_resolver(p);
	}
	jump(p, &p->allow, INSN_SKIP(0));
}

struct bpf_code net_program_packet(struct arena *arena, const struct net_rules *rules, struct net_maps maps)
{
	struct program *p = &(struct program){ .arena = arena, .rules = rules, .maps = maps };
	struct label remote = { 0 }, incoming = { 0 };
	bool listed = rules->mode == NET_ALLOWLIST;

	emit(p, INSN_LOAD(BPF_W, CURSOR, CONTEXT, offsetof(struct __sk_buff, data)));
	emit(p, INSN_LOAD(BPF_W, PACKET_END, CONTEXT, offsetof(struct __sk_buff, data_end)));
	emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, ifindex)));
	jump(p, &remote, INSN_JUMP32(BPF_JNE, TEMP, NET_LOOPBACK_INDEX, 0));
	judge_loopback(p);
	place(p, &remote);
	/* A packet that a socket has just made came in by no interface. */
	emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, ingress_ifindex)));
	jump(p, listed ? &incoming : &p->drop, INSN_JUMP32(BPF_JNE, TEMP, 0, 0));
	if (listed) {
		judge_outgoing(p);
		place(p, &incoming);
		judge_incoming(p);
	}
	count_refusal(p);
	return finish(p);
}
