/*
 * Memory that is freed all at once. A zeroed struct arena is empty and ready.
 * Allocation never returns NULL: inputs are capped, so running out of memory aborts,
 * and the state directory is written to survive an abort at any point.
 */
#pragma once

#include "runtime/base/macros.h"

struct arena {
	struct arena_block *blocks;
	char *free;
	size_t room;
};

#define AUTO_ARENA __attribute__((cleanup(arena_free)))
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull, malloc)) void *arena_alloc(struct arena *arena, size_t size);
__attribute__((returns_nonnull, malloc)) void *arena_array(struct arena *arena, size_t count, size_t size);
/* A copy of length bytes, followed by a NUL. */
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, const void *data, size_t length);
__attribute__((returns_nonnull)) char *arena_strdup(struct arena *arena, const char *text);
__attribute__((returns_nonnull))
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_free(struct arena *arena);
