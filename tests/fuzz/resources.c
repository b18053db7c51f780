/* The file of `update --resources`. No name that is read can lead out of a cgroup's directory. */
#include "runtime/spec/spec.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct cgroup_limits limits;
	struct error err;
	struct json *root;

	if (json_parse(&arena, (const char *)data, size, &root, &err) < 0 ||
	    limits_read(&arena, root, &limits, &err) < 0)
		return 0;
	EACH(file, limits.unified)
		if (strchr(file->key, '/') || file->key[0] == '.')
			abort();
	EACH(pages, limits.hugepages)
		if (strchr(pages->page_size, '/'))
			abort();
	return 0;
}
