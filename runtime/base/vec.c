#include "runtime/base/vec.h"

#include <string.h>

void *vec_reserve(struct arena *arena, void *at, size_t len, size_t *cap, size_t size)
{
	if (!at || len + 2 > *cap) {
		*cap = 2 * len + 4;

		void *larger = arena_array(arena, *cap, size);
		return at ? memcpy(larger, at, len * size) : larger;
	}
	/* The caller may have shortened the array by lowering len. */
	memset((char *)at + len * size, 0, 2 * size);
	return at;
}

void vec_remove(void *at, size_t *len, size_t index, size_t size)
{
	char *bytes = at;

	--*len;
	memmove(bytes + index * size, bytes + (index + 1) * size, (*len - index) * size);
	memset(bytes + *len * size, 0, size);
}

bool strings_contain(const struct strings *list, const char *text)
{
	EACH(item, *list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

const char *pairs_get(const struct pairs *list, const char *key)
{
	EACH(pair, *list)
		if (strcmp(pair->key, key) == 0)
			return pair->value;
	return NULL;
}
