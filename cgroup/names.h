/* The names of cgroups and of systemd's units. A path starts with a slash, and the root's is empty. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/vec.h"

/* The path of text beneath base. Refuses what could leave base, or name base itself. */
MUST_CHECK int cgroup_path_below(struct arena *arena, const char *base, const char *text, const char **path,
				 struct error *err);
const char *cgroup_path_parent(struct arena *arena, const char *path);
/* The root, each cgroup on the way down, and the path itself. */
struct strings cgroup_lineage(struct arena *arena, const char *path);

struct scope_name {
	const char *slice, *unit;
	const char *path; /* the unit's cgroup, from that of its manager */
};

/* "slice:prefix:name" is the unit prefix-name.scope. An empty slice is default_slice. */
MUST_CHECK int scope_name_parse(struct arena *arena, const char *text, const char *default_slice,
				struct scope_name *name, struct error *err);
bool is_slice(const char *name);
