/* Idmapped mounts. */
#pragma once

#include "runtime/plan/mounts.h"

/* Maps a detached mount by the step's own mappings, or else by the user namespace of the container. */
MUST_CHECK int idmap_apply(struct arena *arena, int mount, const struct mount_step *step, pid_t container,
			   struct error *err);
