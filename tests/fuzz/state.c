/* A state.json that is accepted names two processes and every string that `state` prints. */
#include "runtime/state/container.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct record record = { 0 };
	struct json *root;
	struct error err;

	if (json_parse(&arena, (const char *)data, size, &root, &err) == 0 &&
	    state_parse_record(&arena, root, &record, &err) == 0 &&
	    !(record.first.pid > 0 && record.workload.pid > 0 && record.bundle && record.rootfs &&
	      record.created))
		abort();
	return 0;
}
