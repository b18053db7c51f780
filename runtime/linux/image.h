/* The running program's own file, as the kernel has mapped it. */
#pragma once

#include "runtime/base/macros.h"

/* How much of the file running needs. Symbols and debug information follow that. */
size_t image_size(void);

/*
 * Makes an identical copy this process's executable, as executing it would, but without starting over.
 * That takes CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN. After a refusal the process runs on unharmed.
 */
MUST_CHECK bool image_replace(int copy);
