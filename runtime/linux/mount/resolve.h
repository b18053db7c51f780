/*
 * The one way to a path in a container's root, which is hostile and may change at any time.
 * Links are followed as the container would see them and never lead out. Magic links are refused.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

/* What to do where the path, or the target of a link on it, is missing. */
enum missing {
	MISSING_FAILS,
	MISSING_MAKES_DIRECTORY,
	MISSING_MAKES_FILE
};

struct resolved {
	const char *path; /* clean, and free of links */
	bool made;
};

/* Gives an O_PATH descriptor. resolved may be NULL. */
MUST_CHECK int resolve_in_root(struct arena *arena, int root, const char *path, enum missing missing,
			       struct resolved *resolved, struct error *err);

/* The directory that holds a path's last name. That name itself is not looked up. */
MUST_CHECK int resolve_parent(struct arena *arena, int root, const char *path, enum missing missing,
			      const char **name, struct error *err);

/* openat2 with RESOLVE_* flags: close-on-exec, and through no magic link. Returns -1 with errno set. */
MUST_CHECK int open_resolving(int dir, const char *path, int flags, uint64_t resolve);

/* The same for a path beneath dir that crosses no link and no mount. */
MUST_CHECK int open_beneath(int dir, const char *path, int flags);
