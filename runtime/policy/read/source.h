/* Where policies come from: the user's directory, the operator's, and the binary, in that order. */
#pragma once

#include "runtime/base/file.h"
#include "runtime/base/vec.h"

#define PLAIN_POLICY "oci" /* no file can stand in for this one */

struct source {
	const char *name;
	const char *path; /* NULL for a built-in one */
	struct bytes text;
	dev_t device;
	ino_t inode;
};

struct sources {
	VEC_MEMBERS(struct source);
};

/*
 * Finds a name, or a path, which has a slash or ends in ".json". The chain holds the policies that
 * extend this one. A path is relative to the last of them, and a name passes over them all, so that
 * an operator's sandbox.json can extend the built-in "sandbox".
 */
MUST_CHECK int source_find(struct arena *arena, const char *name, const struct sources *chain,
			   struct source *source, struct error *err);

/* Every name that source_find would find, sorted, each with its path or NULL. */
MUST_CHECK int source_list(struct arena *arena, struct pairs *found, struct error *err);
