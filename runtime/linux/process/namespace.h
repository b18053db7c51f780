/* Making and joining namespaces. plan/namespaces.h decides which, and when. */
#pragma once

#include "runtime/plan/namespaces.h"

#include <sys/types.h>

/* Opens each namespace that has a path, into fds; the others, and the caller's own user namespace, are -1. */
MUST_CHECK int namespaces_open(const struct spec *spec, int fds[NS_TYPES], struct error *err);

/* Joins and closes them. A PID namespace applies only to children. */
MUST_CHECK int namespaces_join(int fds[NS_TYPES], struct error *err);

/* The CLONE_NEW* flags of those of a container's namespaces that the caller is not in already. */
MUST_CHECK int namespaces_to_enter(const struct spec *spec, pid_t pid, int *flags, struct error *err);

MUST_CHECK int namespaces_unshare(int flags, struct error *err);

/* Makes a time namespace with the spec's offsets, and enters it. */
MUST_CHECK int time_namespace_enter(struct arena *arena, const struct spec *spec, int procfs,
				    struct error *err);

MUST_CHECK int uts_names_set(const struct spec *spec, struct error *err);
