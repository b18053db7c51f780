/* Any text that parses is written as text that parses to the same tree. */
#include "runtime/base/json_write.h"

#include <stdlib.h>
#include <string.h>

static struct bytes written(struct arena *arena, const struct json *root)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	json_put_tree(out, NULL, root);
	return json_writer_finish(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct error err;
	struct json *root;

	if (json_parse(&arena, (const char *)data, size, &root, &err) < 0)
		return 0;

	struct bytes text = written(&arena, root);
	if (json_parse(&arena, text.data, text.length, &root, &err) < 0 ||
	    strcmp(text.data, written(&arena, root).data) != 0)
		abort();
	return 0;
}
