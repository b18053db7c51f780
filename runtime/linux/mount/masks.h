/* linux.readonlyPaths and linux.maskedPaths. A path that does not exist needs no cover. */
#pragma once

#include "runtime/spec/spec.h"

/* Before the change of root, since no cover may come from the container's own files. */
MUST_CHECK int masks_apply(struct arena *arena, int root, const struct spec *spec, const char *label,
			   struct error *err);
