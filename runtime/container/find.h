/* Finds a container that a person names, who need not know which engine's state directory holds it. */
#pragma once

#include "runtime/container/container.h"

/*
 * Opens the container with this ID, or else the only one whose ID starts so. Looks in the runtime's
 * own state directory first, then in those of Docker and containerd. No match has the code ENOENT.
 */
MUST_CHECK int container_find(const struct runtime *runtime, const char *name, struct container **container,
			      struct error *err);
