/* Any size, time or CPU count that is read is printed as text that reads the same. */
#include "runtime/base/units.h"
#include "runtime/base/arena.h"

#include <stdlib.h>

static const struct {
	int (*parse)(const char *text, uint64_t *value, struct error *err);
	struct quantity (*format)(uint64_t value);
} kinds[] = {
	{ parse_size, format_size },
	{ parse_duration, format_duration },
	{ parse_cpus, format_cpus },
	{ parse_count, format_count },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *text = arena_copy(&arena, data, size);

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		uint64_t first, second;
		struct error err;

		if (kinds[i].parse(text, &first, &err) == 0 &&
		    (kinds[i].parse(kinds[i].format(first).text, &second, &err) < 0 || first != second))
			abort();
	}
	return 0;
}
