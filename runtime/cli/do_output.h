/* Brings what a sandbox of `sbx do` left in /out to a directory of the caller's. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

/* Before the run, so that its results are not lost to a mistyped path. Makes nothing. */
MUST_CHECK int output_check(struct arena *arena, const char *directory, struct error *err);

/* Opens /out, given the sandbox's root. */
MUST_CHECK int output_open(int root, struct error *err);

/* Makes the directory if it is missing. No more than size bytes arrive. */
MUST_CHECK int output_deliver(int output, uint64_t size, const char *directory, struct error *err);
