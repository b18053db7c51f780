/* Carries out one step of a mount plan. A mount has its attributes before it is attached. */
#pragma once

#include "runtime/plan/mounts.h"

/* A bind or a new file system, detached. */
MUST_CHECK int mount_open(struct arena *arena, const struct mount_step *step, struct error *err);

/* The same from another mount namespace, which the caller enters for that moment. */
MUST_CHECK int mount_open_in(struct arena *arena, int namespace, const struct mount_step *step,
			     struct error *err);
MUST_CHECK int mount_namespace_open(struct error *err);

/*
 * Opens the step's mount unless *mount already is it, and attaches it on target.
 * covered is the directory whose mode and files a tmpfs may take, or -1.
 */
MUST_CHECK int mount_attach(struct arena *arena, const struct mount_step *step, int *mount, int target,
			    int covered, struct error *err);

/* Runs a step inside the root. *mount is as for mount_attach, and the caller closes it. */
MUST_CHECK int mount_run(struct arena *arena, int root, const struct mount_step *step, int *mount,
			 struct error *err);

/*
 * Attaches a private copy of source on target, with these attributes added throughout.
 * Gives the new mount, or -1 with errno set.
 */
MUST_CHECK int mount_copy_onto(int source, int target, uint64_t attributes);
