/* A second wall behind the mounts. */
#pragma once

#include "runtime/spec/spec.h"

/* The kernel's Landlock ABI version, or 0 when it has none. */
int landlock_abi(void);

/*
 * Inside the container, after no_new_privs: allows writes only to the spec's writable mounts and to
 * the standard streams, and scopes signals and abstract sockets. Does nothing on a kernel without Landlock.
 */
MUST_CHECK int landlock_confine(struct arena *arena, const struct spec *spec, struct error *err);
