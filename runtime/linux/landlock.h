/* A second wall behind the mounts. */
#pragma once

#include "runtime/spec/spec.h"

/* The ABI versions from which Landlock can do each job. */
enum {
	LANDLOCK_ABI_WRITES = 2, /* the first version forbids every rename between directories */
	LANDLOCK_ABI_TRUNCATE = 3,
	LANDLOCK_ABI_SCOPES = 6,
	LANDLOCK_ABI_UNIX_PATHS = 9
};

/* The kernel's Landlock ABI version, or 0 when it has none that sbx can use. */
int landlock_abi(void);

/*
 * Inside the container, after no_new_privs: allows writes only to the spec's writable mounts and to
 * the standard streams, and if asked scopes signals and abstract sockets. A Unix socket of the outside is
 * reachable only in a writable mount, or when mounted by itself. Does nothing on a kernel without Landlock.
 */
MUST_CHECK int landlock_confine(struct arena *arena, const struct spec *spec, bool scoped, struct error *err);
