/* What sbx reads of a workload's own file system, which is hostile. Called after the change of root. */
#pragma once

#include "runtime/base/arena.h"

/* The user's home by the container's /etc/passwd, or "/". */
const char *home_find(struct arena *arena, uint32_t uid);
