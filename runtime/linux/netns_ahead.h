/*
 * Makes a container's network namespace on another processor, while the caller goes on with its
 * own work. Of all that a start takes, this is the longest piece that depends on nothing else.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

struct netns_ahead;

MUST_CHECK int netns_ahead_start(struct arena *arena, struct netns_ahead **ahead, struct error *err);

/* Waits, gives a descriptor of the namespace, and sets *ahead to NULL. */
MUST_CHECK int netns_ahead_finish(struct netns_ahead **ahead, struct error *err);
