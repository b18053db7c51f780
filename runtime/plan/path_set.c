#include "runtime/plan/path_set.h"

#include "runtime/base/path.h"
#include "runtime/base/text.h"

#include <stdlib.h>

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Every path that starts with the directory and a slash compares as equal. They are neighbours. */
static int compare_directory(const void *key, const void *member)
{
	const char *directory = key, *path = *(const char *const *)member;
	size_t length = text_equal(directory, "/") ? 0 : strlen(directory);

	return strncmp(directory, path, length) ?: '/' - (unsigned char)path[length];
}

void path_set_add(struct arena *arena, struct path_set *set, const char *path)
{
	VEC_PUSH(arena, &set->paths, path_clean(arena, path));
}

void path_set_sort(struct path_set *set)
{
	if (set->paths.len)
		qsort(set->paths.at, set->paths.len, sizeof(*set->paths.at), compare_paths);
}

bool path_set_has(const struct path_set *set, const char *path)
{
	return set->paths.len && bsearch(&path, set->paths.at, set->paths.len, sizeof(path), compare_paths);
}

bool path_set_has_beneath(const struct path_set *set, const char *directory)
{
	return set->paths.len &&
	       bsearch(directory, set->paths.at, set->paths.len, sizeof(directory), compare_directory);
}
