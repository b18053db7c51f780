/*
 * The text of a systemd property. A value that is accepted is accepted again with its own type spelled out.
 */
#include "cgroup/systemd/gvariant.h"
#include "runtime/base/text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *text = arena_copy(&arena, data, size);
	struct variant value, typed;
	struct error err;

	if (gvariant_parse(&arena, text, &value, &err) < 0 || !strchr("[('\"", text[0]) || size > 4096)
		return 0;
	if (gvariant_parse(&arena, arena_printf(&arena, "@%s %s", value.type, text), &typed, &err) < 0 ||
	    !text_equal(typed.type, value.type))
		abort();
	return 0;
}
