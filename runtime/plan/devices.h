/* The devices that a container has, and those that it may open. */
#pragma once

#include "runtime/plan/mounts.h"
#include "runtime/plan/path_set.h"

/* For cgroup_compile_devices: the config's rules, then what every container is allowed. */
struct device_rules plan_device_rules(struct arena *arena, const struct spec *spec);

/* The devices that every container has. NULL after the last. */
const struct device_spec *standard_device(size_t index);

/* Lists the nodes to make: the config's, then the standard ones. A mount at the same path wins. */
void plan_devices(struct arena *arena, const struct spec *spec, const struct path_set *mounted, bool standard,
		  struct mount_plan *plan);
