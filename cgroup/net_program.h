/* The eBPF programs of the network guard, spelled out from its rules. No system call is made here. */
#pragma once

#include "cgroup/bpf.h"
#include "cgroup/net_rules.h"

/* The key of the map of denials. The key that is all zeros counts those that found the map full. */
struct net_peer {
	uint8_t address[16];
	uint16_t port;    /* in network order; 0 for a protocol that has none */
	uint8_t protocol; /* IPPROTO_* */
	uint8_t unused[5];
};

/* The key of the map of UDP flows: a socket may hear from a peer only after it has sent there. */
struct net_flow {
	struct net_peer peer;
	uint64_t socket_cookie;
};

/* Descriptors. The values in both maps are uint64_t. flows is -1 when no rule admits UDP. */
struct net_maps {
	int denials, flows;
};

/* For the connect and sendmsg hooks of AF_INET or AF_INET6: judges the address that a call names. */
struct bpf_code net_program_call(struct arena *arena, const struct net_rules *rules, struct net_maps maps,
				 int family);

/* Judges each packet that a socket sends, after routing and NAT. */
struct bpf_code net_program_egress(struct arena *arena, const struct net_rules *rules, struct net_maps maps);

/* Judges each packet that is about to reach a socket. */
struct bpf_code net_program_ingress(struct arena *arena, const struct net_rules *rules, struct net_maps maps);
