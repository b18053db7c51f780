/* The network guard on a cgroup. It binds every socket made in the cgroup, in whatever namespace. */
#pragma once

#include "cgroup/net_program.h"

/* cgroup is an open directory of the v2 hierarchy. After a failure, a part of the guard may be there. */
MUST_CHECK int net_guard_attach(struct arena *arena, const struct net_rules *rules, int cgroup,
				struct error *err);

/* What the guard has refused so far. Fails when the cgroup has no guard. */
MUST_CHECK int net_guard_read(int cgroup, struct net_log *log, struct error *err);
