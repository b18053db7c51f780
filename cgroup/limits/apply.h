/* Writing settings to a cgroup's files. */
#pragma once

#include "cgroup/hierarchy.h"

/* Unless undo is NULL, it receives the settings that bring back what was overwritten, oldest first. */
MUST_CHECK int apply_settings(struct cgroup *cgroup, const struct settings *settings, struct settings *undo,
			      struct error *err);
