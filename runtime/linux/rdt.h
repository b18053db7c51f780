/* Intel RDT: a container's share of the caches and of memory bandwidth, through the resctrl file system. */
#pragma once

#include "runtime/spec/spec.h"

#include <sys/types.h>

/* Each does nothing when rdt is NULL, but for update, which refuses. */

/* Makes or checks the container's groups, and notes in the state directory those that it must remove. */
MUST_CHECK int rdt_create(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id,
			  int state_dir, struct error *err);
MUST_CHECK int rdt_assign(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id, pid_t pid,
			  struct error *err);
/* Writes the schemas of change to the container's group. */
MUST_CHECK int rdt_update(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id,
			  const struct intel_rdt_spec *change, struct error *err);

/* Needs no config, and is safe to repeat. */
MUST_CHECK int rdt_destroy(int state_dir, struct error *err);

/* Whether the text of a schemata file has every value of these lines, however they spell their numbers. */
bool rdt_schemata_hold(struct arena *arena, const char *schemata, const char *lines);
