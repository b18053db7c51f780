/* The program that judges each packet of a socket. */
#include "cgroup/bpf/net_writer.h"

#include <linux/if_ether.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

#define ON_STACK(member) ((int)offsetof(struct net_flow, member) - (int)sizeof(struct net_flow))

static void need_bytes(struct net_writer *p, size_t size)
{
	net_emit(p, INSN_ALU64_REG(BPF_MOV, TEMP, CURSOR));
	net_emit(p, INSN_ALU64(BPF_ADD, TEMP, size));
	net_jump(p, &p->drop, INSN(BPF_JMP | BPF_X | BPF_JGT, TEMP, PACKET_END, 0, 0));
}

/* Leaves CURSOR on the TCP or UDP header. An IPv6 extension header stands as the protocol: none is listed. */
static void read_peer(struct net_writer *p, int family, bool outgoing)
{
	if (family == AF_INET) {
		net_emit(p, INSN_ALU32(BPF_MOV, ADDRESS, 0));
		net_emit(p, INSN_ALU32(BPF_MOV, ADDRESS + 1, 0));
		net_emit(p, INSN_ALU32(BPF_MOV, ADDRESS + 2, IPV4_MARK));
		net_emit(p,
			 INSN_LOAD(BPF_W, IPV4, CURSOR,
				   outgoing ? offsetof(struct iphdr, daddr) : offsetof(struct iphdr, saddr)));
		net_emit(p, INSN_LOAD(BPF_B, PROTOCOL, CURSOR, offsetof(struct iphdr, protocol)));
		net_emit(p, INSN_LOAD(BPF_B, TEMP, CURSOR, 0));
		net_emit(p, INSN_ALU64(BPF_AND, TEMP, 0xf)); /* the header's length, in words */
		net_emit(p, INSN_ALU64(BPF_MUL, TEMP, 4));
		net_emit(p, INSN_ALU64_REG(BPF_ADD, CURSOR, TEMP));
	} else {
		size_t address =
			outgoing ? offsetof(struct ip6_hdr, ip6_dst) : offsetof(struct ip6_hdr, ip6_src);

		need_bytes(p, sizeof(struct ip6_hdr));
		for (size_t word = 0; word < 4; word++)
			net_emit(p, INSN_LOAD(BPF_W, ADDRESS + word, CURSOR, address + word * 4));
		net_emit(p, INSN_LOAD(BPF_B, PROTOCOL, CURSOR, offsetof(struct ip6_hdr, ip6_nxt)));
		net_emit(p, INSN_ALU64(BPF_ADD, CURSOR, sizeof(struct ip6_hdr)));
	}
	/* TCP and UDP have their ports in the same place. */
	need_bytes(p, offsetof(struct tcphdr, seq));
	net_emit(p, INSN_LOAD(BPF_H, PORT, CURSOR,
			      outgoing ? offsetof(struct tcphdr, dest) : offsetof(struct tcphdr, source)));
}

/* An update stores a value that nobody reads. */
static void call_flows(struct net_writer *p, enum bpf_func_id helper)
{
	for (int word = 0; word < 4; word++)
		net_emit(p, INSN_STORE(BPF_W, STACK, ON_STACK(address) + word * 4, ADDRESS + word));
	net_emit(p, INSN_STORE(BPF_W, STACK, ON_STACK(port), PORT));
	net_emit(p, INSN_STORE(BPF_W, STACK, ON_STACK(protocol), PROTOCOL));
	net_emit(p, INSN_CALL(BPF_FUNC_get_socket_cookie));
	net_emit(p, INSN_STORE(BPF_DW, STACK, ON_STACK(socket_cookie), BPF_REG_0));
	net_load_map(p, BPF_REG_1, BPF_PSEUDO_MAP_FD, p->maps.flows);
	net_emit(p, INSN_ALU64_REG(BPF_MOV, BPF_REG_2, STACK));
	net_emit(p, INSN_ALU64(BPF_ADD, BPF_REG_2, ON_STACK(address)));
	net_emit(p, INSN_ALU64_REG(BPF_MOV, BPF_REG_3, BPF_REG_2));
	net_emit(p, INSN_ALU64(BPF_MOV, BPF_REG_4, BPF_ANY));
	net_emit(p, INSN_CALL(helper));
}

static void unless_ipv4_packet(struct net_writer *p, struct net_label *ipv6)
{
	net_emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, protocol)));
	net_jump(p, ipv6, INSN_JUMP32(BPF_JNE, TEMP, htons(ETH_P_IP), 0));
}

/*
 * The kernel keeps IPv6 going through sockets that it makes with the network namespace, and so
 * inside the cgroup. What it sends is no attempt of the workload's. With PROTOCOL set, this ends
 * the judging of an IPv6 packet.
 */
static void count_only_udp(struct net_writer *p)
{
	net_jump(p, &p->drop, INSN_JUMP32(BPF_JNE, PROTOCOL, IPPROTO_UDP, 0));
	net_jump(p, &p->refuse, INSN_SKIP(0));
}

/* Only the kernel or a raw socket can send these types of ICMP. */
static void allow_neighbour_discovery(struct net_writer *p)
{
	net_emit(p, INSN_JUMP32(BPF_JNE, PROTOCOL, IPPROTO_ICMPV6, 3));
	net_emit(p, INSN_LOAD(BPF_B, TEMP, CURSOR, offsetof(struct icmp6_hdr, icmp6_type)));
	net_emit(p, INSN_ALU32(BPF_SUB, TEMP, ND_ROUTER_SOLICIT));
	net_jump(p, &p->allow, INSN_JUMP32(BPF_JLE, TEMP, ND_NEIGHBOR_ADVERT - ND_ROUTER_SOLICIT, 0));
}

static void refuse_outgoing(struct net_writer *p)
{
	net_emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, protocol)));
	net_jump(p, &p->refuse, INSN_JUMP32(BPF_JEQ, TEMP, htons(ETH_P_IP), 0));
	net_emit(p, INSN_LOAD(BPF_B, PROTOCOL, CURSOR, offsetof(struct ip6_hdr, ip6_nxt)));
	count_only_udp(p);
}

static void judge_outgoing(struct net_writer *p)
{
	struct net_label ipv6 = { 0 }, udp = { 0 };

	unless_ipv4_packet(p, &ipv6);
	read_peer(p, AF_INET, true);
	net_if_listed(p, AF_INET, &p->allow, &udp);
	net_jump(p, &p->refuse, INSN_SKIP(0));
	net_place(p, &ipv6);
	read_peer(p, AF_INET6, true);
	net_if_listed(p, AF_INET6, &p->allow, &udp);
	allow_neighbour_discovery(p);
	count_only_udp(p);
	if (udp.len == 0)
		return;
	net_place(p, &udp);
	call_flows(p, BPF_FUNC_map_update_elem);
	net_jump(p, &p->allow, INSN_SKIP(0));
}

/* TCP needs no state: with every opening SYN dropped, each connection is one that was allowed to leave. */
static void judge_incoming(struct net_writer *p)
{
	struct net_label ipv6 = { 0 }, parsed = { 0 }, not_tcp = { 0 };

	unless_ipv4_packet(p, &ipv6);
	read_peer(p, AF_INET, false);
	net_jump(p, &parsed, INSN_SKIP(0));
	net_place(p, &ipv6);
	read_peer(p, AF_INET6, false);
	net_place(p, &parsed);

	net_jump(p, &not_tcp, INSN_JUMP32(BPF_JNE, PROTOCOL, IPPROTO_TCP, 0));
	need_bytes(p, sizeof(struct tcphdr));
	net_emit(p, INSN_LOAD(BPF_B, TEMP, CURSOR, offsetof(struct tcphdr, th_flags)));
	net_emit(p, INSN_ALU32(BPF_AND, TEMP, TH_SYN | TH_ACK));
	net_jump(p, &p->allow, INSN_JUMP32(BPF_JNE, TEMP, TH_SYN, 0));
	net_place(p, &not_tcp);
	if (p->maps.flows >= 0) {
		call_flows(p, BPF_FUNC_map_lookup_elem);
		net_jump(p, &p->allow, INSN_JUMP64(BPF_JNE, BPF_REG_0, 0, 0));
	}
	net_jump(p, &p->drop, INSN_SKIP(0));
}

/* Where IPv4 has its destination, IPv6 has the middle of its source, which for ::1 is 0. */
static void judge_loopback(struct net_writer *p)
{
	if (!p->rules->dns) {
		net_emit(p, INSN_LOAD(BPF_W, IPV4, CURSOR, offsetof(struct iphdr, daddr)));
		net_refuse_resolver(p);
	}
	net_jump(p, &p->allow, INSN_SKIP(0));
}

struct bpf_code net_program_packet(struct arena *arena, const struct net_rules *rules, struct net_maps maps)
{
	struct net_writer *p = &(struct net_writer){ .arena = arena, .rules = rules, .maps = maps };
	struct net_label remote = { 0 }, incoming = { 0 };
	bool listed = rules->mode == NET_ALLOWLIST;

	net_emit(p, INSN_LOAD(BPF_W, CURSOR, CONTEXT, offsetof(struct __sk_buff, data)));
	net_emit(p, INSN_LOAD(BPF_W, PACKET_END, CONTEXT, offsetof(struct __sk_buff, data_end)));
	need_bytes(p, sizeof(struct iphdr));
	net_emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, ifindex)));
	net_jump(p, &remote, INSN_JUMP32(BPF_JNE, TEMP, NET_LOOPBACK_INDEX, 0));
	judge_loopback(p);
	net_place(p, &remote);
	/* A packet that a socket has just made came in by no interface. */
	net_emit(p, INSN_LOAD(BPF_W, TEMP, CONTEXT, offsetof(struct __sk_buff, ingress_ifindex)));
	net_jump(p, listed ? &incoming : &p->drop, INSN_JUMP32(BPF_JNE, TEMP, 0, 0));
	if (listed) {
		judge_outgoing(p);
		net_place(p, &incoming);
		judge_incoming(p);
	} else {
		refuse_outgoing(p);
	}
	net_count_refusal(p);
	return net_finish(p);
}
