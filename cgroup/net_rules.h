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
