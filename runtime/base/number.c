#include "runtime/base/number.h"

#include <inttypes.h>

static bool read_digits(const char *text, uint64_t *value)
{
	*value = 0;
	do {
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, *text - '0', value))
			return false;
	} while (*++text);
	return true;
}

int parse_u64(const char *text, uint64_t max, uint64_t *value, struct error *err)
{
	uint64_t read;

	if (!read_digits(text, &read) || read > max)
		return FAIL(err, "expected a whole number from 0 to %" PRIu64 ", got \"%.40s\"", max, text);
	*value = read;
	return 0;
}

int parse_i64(const char *text, int64_t min, int64_t max, int64_t *value, struct error *err)
{
	bool negative = text[0] == '-';
	uint64_t magnitude;
	int64_t read;

	if (!read_digits(text + negative, &magnitude) ||
	    __builtin_mul_overflow(magnitude, negative ? -1 : 1, &read) || read < min || read > max)
		return FAIL(err, "expected a whole number from %" PRId64 " to %" PRId64 ", got \"%.40s\"",
			    min, max, text);
	*value = read;
	return 0;
}

int parse_id(const char *text, uint32_t *id, struct error *err)
{
	uint64_t value;

	if (parse_u64(text, UINT32_MAX - 1, &value, err) < 0)
		return -1;
	*id = (uint32_t)value;
	return 0;
}
