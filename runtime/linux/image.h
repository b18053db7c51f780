/* The running program's own file, as the kernel has mapped it. */
#pragma once

#include "runtime/base/macros.h"

#include <sys/prctl.h>

/*
 * How much of the file a copy needs: to be executed, or else for image_replace, which maps no variables.
 * Symbols and debug information follow both.
 */
size_t image_size(bool executed);

/*
 * Whether image_replace is open to this process and its children, given its own executable.
 * That takes CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN. After a refusal the process runs on unharmed.
 */
MUST_CHECK bool image_prepare(int own, struct prctl_mm_map *layout);

/* Makes an identical copy the executable, as executing it would, but without starting over. Sets errno. */
MUST_CHECK bool image_replace(int copy, struct prctl_mm_map *layout);
