/*
 * Keeps the installed binary out of a container's reach, which /proc/PID/exe would otherwise give:
 * a process that enters a container runs from a sealed copy.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

/* A copy that is still to be made. Every function takes NULL for "sealed already". */
struct seal;

/*
 * Where the kernel lets a process change its executable in place, only prepares that, so that the
 * copying can overlap other work. Elsewhere it executes argv again from a copy, and *seal is NULL.
 */
MUST_CHECK int seal_begin(struct arena *arena, char **argv, struct seal **seal, struct error *err);

MUST_CHECK int seal_fill(struct seal *seal, struct error *err);

/* Runs on from the copy, which this process or its parent must have filled. */
MUST_CHECK int seal_adopt(struct seal *seal, struct error *err);

/* Both of those. */
MUST_CHECK int seal_now(struct seal *seal, struct error *err);
