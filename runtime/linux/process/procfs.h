/*
 * Writes to /proc that must land where they are aimed. They go through a procfs that no
 * container can mount over, and never cross a mount.
 */
#pragma once

#include "runtime/spec/spec.h"

/* Whether this is the top directory of a procfs. */
bool procfs_is_top(int fd);

/* A new procfs that is attached nowhere or, where the caller may not mount one, the host's. */
MUST_CHECK int procfs_open(struct error *err);

MUST_CHECK int procfs_write(int procfs, const char *path, const char *text, struct error *err);

/* Sysctls belong to the namespaces of the process that writes them. */
MUST_CHECK int sysctls_write(struct arena *arena, int procfs, const struct pairs *sysctls, struct error *err);
