#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "tests/unit/unit.h"

struct typed {
	const char *text;
	uint64_t value;
	const char *printed;
};

static const struct typed sizes[] = {
	{ "0", 0, "0B" },
	{ "4096", 4096, "4KiB" },
	{ "1000", 1000, "1000B" },
	{ "512m", 512 << 20, "512MiB" },
	{ "512Mi", 512 << 20, "512MiB" },
	{ "512 MB", 512 << 20, "512MiB" },
	{ "1.5g", 1536 << 20, "1.5GiB" },
	{ ".1k", 103, "103B" },
	{ "9223372036854775807", INT64_MAX, "9223372036854775807B" },
};

TEST_EACH(sizes_are_read_as_typed_and_printed_exactly, sizes, row)
{
	uint64_t value;

	ASSERT_OK(parse_size(row->text, &value, err));
	ck_assert_uint_eq(value, row->value);
	ck_assert_str_eq(format_size(value).text, row->printed);
}

static const struct typed times[] = {
	{ "0", 0, "0s" },
	{ "30", 30 * NS_PER_SECOND, "30s" },
	{ "0.25", 250 * NS_PER_MS, "250ms" },
	{ "1500ms", 1500 * NS_PER_MS, "1.5s" },
	{ "2m", 120 * NS_PER_SECOND, "2m" },
	{ "1m1s", 61 * NS_PER_SECOND, "61s" },
	{ "24 H", 86400 * NS_PER_SECOND, "1d" },
};

TEST_EACH(times_are_read_as_typed_and_printed_exactly, times, row)
{
	uint64_t value;

	ASSERT_OK(parse_duration(row->text, &value, err));
	ck_assert_uint_eq(value, row->value);
	ck_assert_str_eq(format_duration(value).text, row->printed);
}

static const struct typed cpus[] = {
	{ "10", 10000, "10" }, { "0.5", 500, "0.5" }, { "250m", 250, "0.25" }, { "0.01", 10, "0.01" }
};

TEST_EACH(cpu_counts_are_read_as_typed_and_printed_exactly, cpus, row)
{
	uint64_t value;

	ASSERT_OK(parse_cpus(row->text, &value, err));
	ck_assert_uint_eq(value, row->value);
	ck_assert_str_eq(format_cpus(value).text, row->printed);
}

static const char *const mistakes[] = {
	"",
	"m",
	"-1",
	"+1",
	" 1",
	"1 ",
	"1.",
	".",
	"1.2.3",
	"1,5",
	"1e3",
	"0x10",
	"1m30",
	"5 parsecs",
	"9223372036854775808",
	"99999999999999999999999",
	"99999999999t",
};

TEST_EACH(what_is_no_quantity_is_refused, mistakes, text)
{
	uint64_t value;

	ASSERT_FAILS(parse_size(*text, &value, err), "expected a size");
	ASSERT_FAILS(parse_duration(*text, &value, err), "expected a time");
	ASSERT_FAILS(parse_cpus(*text, &value, err), "CPUs");
}

TEST(less_cpu_than_the_kernel_can_give_is_refused)
{
	uint64_t value;

	ASSERT_FAILS(parse_cpus("0.001", &value, err), "from 0.01");
}
