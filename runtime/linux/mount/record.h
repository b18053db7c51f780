/*
 * In a mount namespace that outlives the container, its root must be detached at delete.
 * The record names that mount by its ID too, so that another one at the same path is left alone.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

/* Before the mount is attached at path. */
MUST_CHECK int mount_record_write(struct arena *arena, int record, int mount, const char *path,
				  struct error *err);

/* namespace_path is NULL for the caller's own. Does nothing when the mount or the namespace is gone. */
MUST_CHECK int mount_record_undo(int record, const char *namespace_path, struct error *err);
