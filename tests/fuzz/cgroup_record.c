/* The record of a cgroup. One that is accepted stays below the hierarchy's root, and survives a round trip.
 */
#include "cgroup/record.h"
#include "runtime/base/text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct cgroup *first = cgroup_new(&arena), *second = cgroup_new(&arena);
	struct error err;

	if (record_parse(first, (const char *)data, size, &err) < 0)
		return 0;
	EACH(hierarchy, first->hierarchies)
		if (strlen(hierarchy->path) < 2 ||
		    strstr(arena_printf(&arena, "%s/", hierarchy_host_path(first, hierarchy)), "/../"))
			abort();

	struct bytes text = record_write(first);
	if (record_parse(second, text.data, text.length, &err) < 0 ||
	    !text_equal(record_write(second).data, text.data))
		abort();
	return 0;
}
