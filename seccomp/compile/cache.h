/*
 * Compiled programs, in a directory that only the caller can write. An entry holds the whole of what it
 * was compiled from, so no two profiles can be confused. Trouble with the cache is a miss, never an error.
 */
#pragma once

#include "runtime/base/file.h"
#include "seccomp/compile/bpf.h"
#include "seccomp/filter.h"

#define CACHE_SLOTS 128

/* Empty if the request is too large to cache. Its allowlist is NULL unless enabled. */
struct bytes cache_key(struct arena *arena, const struct filter_request *request);

bool cache_find(struct arena *arena, int dir, struct bytes key, struct program *program);
void cache_store(struct arena *arena, int dir, struct bytes key, struct program program);
