/*
 * What a workload needs from its own file system, which is hostile. Called after the change of root.
 * No path may pass through a magic link, such as /proc/self/fd/N.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

#include <limits.h>

/* The user's home by the container's /etc/passwd, or "/". */
const char *home_find(struct arena *arena, uint32_t uid);

MUST_CHECK int cwd_enter(const char *path, struct error *err);

/* Finds a program as execvp would. The errors are worded as the engines expect. */
MUST_CHECK int program_find(const char *name, const char *search_path, char found[PATH_MAX],
			    struct error *err);
