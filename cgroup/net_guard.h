/* The network guard on a cgroup. It binds every socket made in the cgroup, in whatever namespace. */
#pragma once

#include "cgroup/net_program.h"

/* Destinations beyond this many are counted together. */
#define NET_MAX_DESTINATIONS 32

/* cgroup is an open directory of the v2 hierarchy. After a failure, a part of the guard may be there. */
MUST_CHECK int net_guard_attach(struct arena *arena, const struct net_rules *rules, int cgroup,
				struct error *err);

/* Makes the maps that the programs for these rules use. The caller closes both, also after a failure. */
MUST_CHECK int net_guard_maps(const struct net_rules *rules, struct net_maps *maps, struct error *err);

struct net_count {
	struct net_peer peer; /* all zeros for the destinations that are not listed */
	uint64_t count;
};

struct net_counts {
	VEC_MEMBERS(struct net_count);
};

/* Fails when the cgroup has no guard. */
MUST_CHECK int net_guard_counts(struct arena *arena, int cgroup, struct net_counts *counts,
				struct error *err);
