/* The freezer: that of v1 where the container has joined it, else that of v2. */
#pragma once

#include "cgroup/hierarchy.h"

/* Does not wait. From here on no process returns to user space, though some may still be in the kernel. */
MUST_CHECK int freezer_request(struct cgroup *cgroup, bool frozen, struct error *err);

/* What v1 has frozen outlives SIGKILL until it is thawed. Covers the cgroups below too. */
void freezer_release_killed(struct cgroup *cgroup);
