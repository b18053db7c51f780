/* Any config that is read is written as a config that reads the same. */
#include "runtime/spec/spec.h"

#include <stdlib.h>
#include <string.h>

/* Gives no data when the text is refused. */
static struct bytes rewritten(struct arena *arena, const char *text, size_t length)
{
	struct error err;
	struct json *root;
	struct spec spec;

	if (json_parse(arena, text, length, &root, &err) < 0 || spec_read(arena, root, &spec, &err) < 0)
		return (struct bytes){ 0 };

	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);
	spec_write(out, &spec);
	return json_writer_finish(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct bytes first = rewritten(&arena, (const char *)data, size);

	if (!first.data)
		return 0;

	struct bytes second = rewritten(&arena, first.data, first.length);
	if (!second.data || strcmp(first.data, second.data) != 0)
		abort();
	return 0;
}
