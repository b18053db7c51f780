/*
 * The systemd driver. systemd makes a delegated scope, and the container lives in a leaf below it,
 * where a reload rewrites nothing and the code that serves plain directories serves again.
 */
#pragma once

#include "cgroup/hierarchy.h"

/* Names the unit, checks its properties and sets each hierarchy's path. */
MUST_CHECK int scope_locate(struct cgroup *cgroup, const struct cgroup_request *request, struct error *err);

/* Returns once the child is in the scope. */
MUST_CHECK int scope_start(struct cgroup *cgroup, pid_t child, struct error *err);

/* Moves a process to a v2 cgroup below the scope. */
MUST_CHECK int scope_move(struct cgroup *cgroup, const char *path, pid_t pid, struct error *err);

MUST_CHECK int scope_update(struct cgroup *cgroup, const struct settings *settings, struct error *err);

/* For a scope whose container has gone. Were this to fail, systemd would still drop it soon after. */
void scope_stop(struct cgroup *cgroup);
