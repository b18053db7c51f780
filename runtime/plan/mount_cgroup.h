/* A mount of type "cgroup" stands for whatever shows the container its cgroups on this host. */
#pragma once

#include "runtime/plan/mounts.h"

/* False for a mount that names its own v1 controllers. */
bool mount_shows_cgroups(const struct mount_step *step);

void plan_cgroup_mount(struct arena *arena, const struct spec *spec, const struct mount_host *host,
		       const struct mount_step *asked, struct mount_steps *steps);
