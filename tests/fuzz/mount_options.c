/* An option on each line. Whatever they are, mount_setattr would accept the attributes. */
#include "runtime/spec/mount_options.h"
#include "runtime/base/text.h"

#include <linux/mount.h>
#include <stdlib.h>

static bool is_consistent(const struct mount_attributes *attributes)
{
	uint64_t atime = attributes->set & MOUNT_ATTR__ATIME;

	if (attributes->set & attributes->clear & ~(uint64_t)MOUNT_ATTR__ATIME)
		return false;
	return atime == 0 || ((atime == MOUNT_ATTR_NOATIME || atime == MOUNT_ATTR_STRICTATIME) &&
			      (attributes->clear & MOUNT_ATTR__ATIME) == MOUNT_ATTR__ATIME);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct mount_spec mount = { "/a", "a", "tmpfs",
				    text_split(&arena, arena_copy(&arena, data, size), "\n") };
	struct mount_options options;
	struct error err;

	if (mount_options_parse(&arena, &mount, &options, &err) == 0 &&
	    (!is_consistent(&options.top) || !is_consistent(&options.all)))
		abort();
	return 0;
}
