/* Ending the processes of a cgroup. */
#pragma once

#include "cgroup/hierarchy.h"

/* Kills everything in and below an open hierarchy's directory, and waits until it has gone. */
MUST_CHECK int kill_and_await(struct cgroup *cgroup, const struct hierarchy *hierarchy, struct error *err);
