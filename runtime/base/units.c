#include "runtime/base/units.h"

#include "runtime/base/clock.h"
#include "runtime/base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MILLICPUS_MIN 10
#define MILLICPUS_MAX 100000000
/* Every value fits the signed numbers of a config and of a timer. */
#define QUANTITY_MAX ((uint64_t)INT64_MAX)

/* A table lists the largest unit first, and each unit's printed spelling first. It ends with a zero. */
struct unit {
	uint64_t scale;
	const char *spellings[4];
};

static const struct unit size_units[] = {
	{ UINT64_C(1) << 40, { "TiB", "t", "ti", "tb" } },
	{ UINT64_C(1) << 30, { "GiB", "g", "gi", "gb" } },
	{ UINT64_C(1) << 20, { "MiB", "m", "mi", "mb" } },
	{ UINT64_C(1) << 10, { "KiB", "k", "ki", "kb" } },
	{ 1, { "B", "" } },
	{ 0 },
};

static const struct unit time_units[] = {
	{ 86400 * NS_PER_SECOND, { "d" } },
	{ 3600 * NS_PER_SECOND, { "h", "hr" } },
	{ 60 * NS_PER_SECOND, { "m", "min" } },
	{ NS_PER_SECOND, { "s", "sec", "" } },
	{ NS_PER_MS, { "ms" } },
	{ 1000, { "us" } },
	{ 1, { "ns" } },
	{ 0 },
};

static const struct unit cpu_units[] = {
	{ 1000, { "" } },
	{ 1, { "m" } },
	{ 0 },
};

static uint64_t unit_scale(const struct unit *unit, const char *name, size_t length)
{
	for (; unit->scale; unit++)
		for (size_t i = 0; i < ARRAY_LEN(unit->spellings) && unit->spellings[i]; i++)
			if (strlen(unit->spellings[i]) == length &&
			    !strncasecmp(unit->spellings[i], name, length))
				return unit->scale;
	return 0;
}

/* Adds one number with its unit to *sum. Gives the text that follows, or NULL. */
static const char *add_term(const char *text, const struct unit *units, uint64_t *sum)
{
	uint64_t digits = 0, divisor = 1;
	bool point = false, any = false;

	for (; (*text >= '0' && *text <= '9') || (*text == '.' && !point); text++) {
		any = *text != '.';
		if (!any)
			point = true;
		else if (__builtin_mul_overflow(digits, 10, &digits) ||
			 __builtin_add_overflow(digits, *text - '0', &digits) ||
			 __builtin_mul_overflow(divisor, point ? 10 : 1, &divisor))
			return NULL;
	}
	if (text[0] == ' ' && strspn(text + 1, LETTERS))
		text++;

	size_t length = strspn(text, LETTERS);
	uint64_t scale = unit_scale(units, text, length);
	unsigned __int128 total = *sum + ((unsigned __int128)digits * scale + divisor - 1) / divisor;

	/* Only a lone number may go without a unit: "1m30" and "1.2.3" are mistakes. */
	if (!any || !scale || total > QUANTITY_MAX || (length == 0 && (*sum || *text)))
		return NULL;
	*sum = (uint64_t)total;
	return text + length;
}

int parse_size(const char *text, uint64_t *bytes, struct error *err)
{
	uint64_t sum = 0;
	const char *rest = add_term(text, size_units, &sum);

	if (!rest || *rest)
		return FAIL(err, "expected a size such as 512m or 1.5g, got \"%.40s\"", text);
	*bytes = sum;
	return 0;
}

int parse_duration(const char *text, uint64_t *nanoseconds, struct error *err)
{
	uint64_t sum = 0;
	const char *rest = text;

	do
		rest = add_term(rest, time_units, &sum);
	while (rest && *rest);
	if (!rest)
		return FAIL(err, "expected a time such as 30s, 2m or 500ms, got \"%.40s\"", text);
	*nanoseconds = sum;
	return 0;
}

int parse_cpus(const char *text, uint64_t *millicpus, struct error *err)
{
	uint64_t sum = 0;
	const char *rest = add_term(text, cpu_units, &sum);

	if (!rest || *rest || sum < MILLICPUS_MIN || sum > MILLICPUS_MAX)
		return FAIL(err, "expected from 0.01 to 100000 CPUs, such as 2 or 0.5, got \"%.40s\"", text);
	*millicpus = sum;
	return 0;
}

int parse_count(const char *text, uint64_t *count, struct error *err)
{
	return parse_u64(text, INT32_MAX, count, err);
}

/* The largest unit that the value fills, and states with at most one decimal. */
static struct quantity format(uint64_t value, const struct unit *unit)
{
	struct quantity out;

	while (unit->scale > 1 && (value < unit->scale || value % unit->scale * 10 % unit->scale))
		unit++;

	uint64_t whole = value / unit->scale, tenths = value % unit->scale * 10 / unit->scale;

	if (tenths)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%c%.3s", whole, (char)('0' + tenths),
			 unit->spellings[0]);
	else
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "%.3s", whole, unit->spellings[0]);
	return out;
}

struct quantity format_size(uint64_t bytes)
{
	return format(bytes, size_units);
}

struct quantity format_duration(uint64_t nanoseconds)
{
	return nanoseconds ? format(nanoseconds, time_units) : (struct quantity){ "0s" };
}

struct quantity format_cpus(uint64_t millicpus)
{
	struct quantity out;
	int length = snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%03u", millicpus / 1000,
			      (unsigned)(millicpus % 1000));

	while (out.text[length - 1] == '0')
		length--;
	out.text[length - (out.text[length - 1] == '.')] = '\0';
	return out;
}

struct quantity format_count(uint64_t count)
{
	struct quantity out;

	snprintf(out.text, sizeof(out.text), "%" PRIu64, count);
	return out;
}
