/* Makes and changes file systems through a context, whose log gives the kernel's reason for a refusal. */
#pragma once

#include "runtime/plan/mounts.h"

/* A detached mount of a new file system, with the step's parameters and top attributes. */
MUST_CHECK int filesystem_create(struct arena *arena, const struct mount_step *step, struct error *err);

MUST_CHECK int filesystem_reconfigure(struct arena *arena, int mount, const struct mount_step *step,
				      struct error *err);
