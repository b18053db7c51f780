#include "runtime/host/binds.h"

#include "runtime/base/path.h"
#include "runtime/base/text.h"

#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>

/* What is not known counts as yes. */
static bool has_mounts_below(const char *path)
{
	char source[PATH_MAX];
	FILE *table = realpath(path, source) ? setmntent("/proc/self/mounts", "re") : NULL;
	bool found = !table;

	for (const struct mntent *entry; !found && (entry = getmntent(table));)
		found = path_within(entry->mnt_dir, source) && !text_equal(entry->mnt_dir, source);
	if (table)
		endmntent(table);
	return found;
}

struct strings flatten_read_only_binds(struct arena *arena, struct spec *spec, const char *bundle)
{
	/* Each is another option with an "r" ahead of it. */
	const struct strings recursive = text_split(arena, "rbind rro rrw rnosuid rnodev rnoexec", " ");
	struct strings kept = { 0 };

	EACH(mount, spec->mounts) {
		if (!strings_contain(&mount->options, "rro") || !strings_contain(&mount->options, "rbind"))
			continue;
		if (has_mounts_below(path_from(arena, bundle, mount->source))) {
			VEC_PUSH(arena, &kept, mount->destination);
			continue;
		}
		EACH(option, mount->options)
			*option += strings_contain(&recursive, *option);
	}
	return kept;
}
