/* Spelling a tightened config so that other runtimes take it. */
#pragma once

#include "runtime/spec/spec.h"

/*
 * gVisor refuses "rro". Where nothing is mounted below its source, a bind that is not recursive is as
 * read-only and shows the same, so it becomes one. Gives the destinations of those that must keep "rro".
 */
struct strings flatten_read_only_binds(struct arena *arena, struct spec *spec, const char *bundle);
