/* Terminals. The peer comes from the master, never from a path that the container could replace. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

/* A new pty from the root's /dev/pts, which is checked to be a devpts. */
MUST_CHECK int pty_open_in(struct arena *arena, int root, int *master, int *peer, struct error *err);

MUST_CHECK int pty_bind_console(struct arena *arena, int root, int peer, struct error *err);
