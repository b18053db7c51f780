/* What a container may reach over the network. Its own loopback is always allowed. */
#pragma once

#include "runtime/base/vec.h"

enum net_mode {
	NET_ENGINE, /* whatever the engine attached */
	NET_NONE,
	NET_ALLOWLIST,
};

enum net_protocol {
	NET_TCP = 1,
	NET_UDP = 2
};

struct net_rule {
	uint8_t address[16]; /* IPv4 as ::ffff:a.b.c.d */
	uint8_t prefix;      /* in bits of those 128 */
	uint16_t first_port, last_port;
	unsigned protocols;
};

struct net_rules {
	enum net_mode mode;
	VEC(struct net_rule) allowed;
	bool dns; /* the engine's resolver on loopback may be asked */
};

/* With no more than this, every jump in the eBPF programs fits its 16 bits. */
#define NET_MAX_RULES 256
/* Where a.b.c.d lies within ::ffff:a.b.c.d. */
#define NET_IPV4_OFFSET 12
/* Loopback has this index in every network namespace. */
#define NET_LOOPBACK_INDEX 1

/* Docker's resolver: an address on loopback that passes queries on. It listens on a random port too. */
extern const struct net_rule net_resolver;

bool net_address_is_ipv4(const uint8_t address[16]);
/* A rule is for one family: ::/0 admits no IPv4. */
bool net_rule_is_ipv4(const struct net_rule *rule);

/* Four bytes of an address, in network order, match when bytes & mask == value. */
struct net_word {
	uint32_t mask, value;
};

struct net_word net_rule_word(const struct net_rule *rule, size_t offset);
