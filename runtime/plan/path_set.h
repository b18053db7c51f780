/* A sorted set of paths, so that planning does not compare every mount with every other. */
#pragma once

#include "runtime/base/vec.h"

struct path_set {
	struct strings paths;
};

void path_set_add(struct arena *arena, struct path_set *set, const char *path);
/* After the last addition and before the first question. */
void path_set_sort(struct path_set *set);

/* Both take a clean path. */
bool path_set_has(const struct path_set *set, const char *path);
bool path_set_has_beneath(const struct path_set *set, const char *directory);
