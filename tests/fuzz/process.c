/* The file of `exec --process`. A process that is read is valid. */
#include "runtime/spec/spec.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct process_spec process;
	struct error err;
	struct json *root;

	if (json_parse(&arena, (const char *)data, size, &root, &err) == 0 &&
	    process_read(&arena, root, &process, &err) == 0 && process_validate(&process, &err) < 0)
		abort();
	return 0;
}
