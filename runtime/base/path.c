#include "runtime/base/path.h"

#include "runtime/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

char *path_clean(struct arena *arena, const char *path)
{
	char *clean = arena_alloc(arena, strlen(path) + 2);
	size_t used = 0;

	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");

		if (length == 2 && path[0] == '.' && path[1] == '.') {
			while (used > 0 && clean[--used] != '/')
				;
		} else if (length != 1 || path[0] != '.') {
			clean[used++] = '/';
			memcpy(clean + used, path, length);
			used += length;
		}
		path += length;
	}
	if (used == 0)
		clean[used++] = '/';
	clean[used] = '\0';
	return clean;
}

bool path_within(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (rest[0] == '\0' || rest[0] == '/' || text_equal(directory, "/"));
}

const char *path_from(struct arena *arena, const char *base, const char *path)
{
	return path[0] == '/' ? path : arena_printf(arena, "%s/%s", text_equal(base, "/") ? "" : base, path);
}

const char *path_absolute(struct arena *arena, const char *path)
{
	char real[PATH_MAX];

	if (realpath(path, real))
		return arena_strdup(arena, real);
	return path[0] != '/' && getcwd(real, sizeof(real)) ? path_from(arena, real, path) : path;
}
