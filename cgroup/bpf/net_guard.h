/* The network guard on a cgroup. It binds every socket made in the cgroup, in whatever namespace. */
#pragma once

#include "cgroup/bpf/net_program.h"

/*
 * cgroup is an open directory of the v2 hierarchy. Gives the guard's log. A failure may leave a part of the
 * guard.
 */
MUST_CHECK int net_guard_attach(struct arena *arena, const struct net_rules *rules, int cgroup,
				struct error *err);

/* The log of a guard that another process attached, or -1. */
int net_guard_find(int cgroup);

/* What the guard has refused so far. */
MUST_CHECK int net_guard_read(int map, struct net_log *log);
