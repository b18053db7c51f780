/*
 * Growable arrays in an arena. A zeroed one is empty. One that has grown keeps a zeroed
 * element after its last, so a list of strings can be handed to execve as it is.
 */
#pragma once

#include "runtime/base/arena.h"

#define VEC_MEMBERS(type)                                                                                    \
	type *at;                                                                                            \
	size_t len, cap
#define VEC(type)                                                                                            \
	struct {                                                                                             \
		VEC_MEMBERS(type);                                                                           \
	}

/* Appends a zeroed element and evaluates to its address, which holds until the next append. */
#define VEC_ADD(arena, vec)                                                                                  \
	((vec)->at = vec_reserve(arena, (vec)->at, (vec)->len, &(vec)->cap, sizeof(*(vec)->at)),             \
	 &(vec)->at[(vec)->len++])
#define VEC_PUSH(arena, vec, ...)                                                                            \
	do {                                                                                                 \
		__typeof__(*(vec)->at) pushed_ = __VA_ARGS__;                                                \
		*VEC_ADD(arena, vec) = pushed_;                                                              \
	} while (0)
#define VEC_REMOVE(vec, index) vec_remove((vec)->at, &(vec)->len, index, sizeof(*(vec)->at))

/* Loops with item pointing to each element in turn. */
#define EACH(item, vec)                                                                                      \
	for (__typeof__ (&*(vec).at)(item) = (vec).at; (item) && (item) < (vec).at + (vec).len; (item)++)

struct strings {
	VEC_MEMBERS(const char *);
};

struct pair {
	const char *key;
	const char *value;
};

struct pairs {
	VEC_MEMBERS(struct pair);
};

__attribute__((returns_nonnull)) void *vec_reserve(struct arena *arena, void *at, size_t len, size_t *cap,
						   size_t size);
void vec_remove(void *at, size_t *len, size_t index, size_t size);

bool strings_contain(const struct strings *list, const char *text);
/* The value of the first pair with this key, or NULL. */
const char *pairs_get(const struct pairs *list, const char *key);
