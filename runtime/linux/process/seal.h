/*
 * Keeps the installed binary out of a container's reach, which /proc/PID/exe would otherwise give.
 * Whatever a container can see of sbx runs from a copy that nobody can write.
 */
#pragma once

#include "runtime/base/error.h"

/* A descriptor for fexecve, of a copy of sbx-init. */
MUST_CHECK int seal_init(struct error *err);

/* Whether this process runs from a copy of the whole of sbx. */
bool seal_is_whole(void);
/* Executes argv again from such a copy. Returns only on failure. */
int seal_whole(const char *const *argv, struct error *err);
