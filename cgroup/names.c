#include "cgroup/names.h"

#include "runtime/base/path.h"
#include "runtime/base/text.h"

#include <limits.h>

#define SLICE ".slice"
#define MAX_UNIT_LENGTH 255
#define MAX_PATH_LENGTH (PATH_MAX / 2)

int cgroup_path_below(struct arena *arena, const char *base, const char *text, const char **path,
		      struct error *err)
{
	if (strlen(text) > MAX_PATH_LENGTH)
		return FAIL(err, "longer than %d bytes", MAX_PATH_LENGTH);

	struct strings parts = text_split(arena, text, "/");
	if (strings_contain(&parts, "..") || strchr(text, '\n'))
		return FAIL(err, "\"%s\" must not hold \"..\" or a newline", text);

	const char *clean = path_clean(arena, text);
	if (text_equal(clean, "/"))
		return FAIL(err, "\"%s\" names no cgroup of the container's own", text);
	*path = arena_printf(arena, "%s%s", base, clean);
	return 0;
}

const char *cgroup_path_parent(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_copy(arena, path, (size_t)(slash - path)) : "";
}

struct strings cgroup_lineage(struct arena *arena, const char *path)
{
	struct strings lineage = { 0 };

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		VEC_PUSH(arena, &lineage, arena_copy(arena, path, (size_t)(slash - path)));
	VEC_PUSH(arena, &lineage, path);
	return lineage;
}

bool is_slice(const char *name)
{
	return text_equal(strrchr(name, '.'), SLICE);
}

static bool is_unit_name(const char *name)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:-_.\\";
	size_t length = strspn(name, allowed);

	return length <= MAX_UNIT_LENGTH && name[length] == '\0' && name[0] != '.';
}

/* Dashes nest: a-b.slice lies in a.slice, and -.slice is the root. NULL for a malformed name. */
static const char *slice_path(struct arena *arena, const char *slice)
{
	const char *path = "";

	if (text_equal(slice, "-" SLICE))
		return path;
	if (!is_slice(slice) || !is_unit_name(slice) || slice[0] == '-' || strstr(slice, "--") ||
	    strstr(slice, "-" SLICE))
		return NULL;
	for (const char *dash = strchr(slice, '-'); dash; dash = strchr(dash + 1, '-'))
		path = arena_printf(arena, "%s/%.*s" SLICE, path, (int)(dash - slice), slice);
	return arena_printf(arena, "%s/%s", path, slice);
}

int scope_name_parse(struct arena *arena, const char *text, const char *default_slice,
		     struct scope_name *name, struct error *err)
{
	const char *first = strchr(text, ':'), *last = strrchr(text, ':');

	if (!first || strchr(first + 1, ':') != last || !last[1])
		return FAIL(err, "expected \"slice:prefix:name\" for systemd, got \"%s\"", text);
	if (is_slice(last + 1))
		return FAIL(err, "\"%s\" names a slice, and systemd runs processes only in scopes", text);

	int prefix_length = (int)(last - first - 1);
	name->slice = first == text ? default_slice : arena_copy(arena, text, (size_t)(first - text));
	name->unit = arena_printf(arena, "%.*s%s%s.scope", prefix_length, first + 1, prefix_length ? "-" : "",
				  last + 1);

	const char *parent = slice_path(arena, name->slice);
	if (!parent)
		return FAIL(err, "\"%s\" is not the name of a slice", name->slice);
	if (!is_unit_name(name->unit))
		return FAIL(err, "\"%s\" is not the name of a systemd unit", name->unit);
	name->path = arena_printf(arena, "%s/%s", parent, name->unit);
	return 0;
}
