#include "runtime/base/clock.h"
#include "runtime/base/number.h"
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "tests/unit/unit.h"

static const char *const bad_ids[] = { "",    "-1",         "+1",
				       " 1",  "1 ",         "1x",
				       "0x1", "4294967295", "18446744073709551616" };

TEST_EACH(an_id_is_plain_digits_in_range, bad_ids, text)
{
	uint32_t id;

	ASSERT_FAILS(parse_id(*text, &id, err), "expected a whole number");
}

TEST(signed_numbers_reach_both_ends)
{
	int64_t value;

	ASSERT_OK(parse_i64("-9223372036854775808", INT64_MIN, INT64_MAX, &value, err));
	ck_assert_int_eq(value, INT64_MIN);
	ASSERT_FAILS(parse_i64("9223372036854775808", INT64_MIN, INT64_MAX, &value, err), "expected");
}

static const struct pair cleaned[] = {
	{ "", "/" }, { "a//b/", "/a/b" }, { "/../..", "/" }, { "/a/./b/../c", "/a/c" }, { "/..a", "/..a" },
};

TEST_EACH(a_clean_path_never_climbs_above_the_root, cleaned, row)
{
	ck_assert_str_eq(path_clean(arena, row->key), row->value);
}

TEST(within_compares_whole_components)
{
	ck_assert(path_within("/proc/sys", "/proc") && path_within("/proc", "/proc") &&
		  path_within("/a", "/"));
	ck_assert(!path_within("/process", "/proc"));
}

TEST(controls_cannot_reach_a_terminal)
{
	ck_assert_str_eq(text_printable(arena, "\x1b[2J\n\xc2\x9b\xff \xc3\xa9"),
			 "\\x1b[2J\\x0a\\xc2\\x9b\\xff \xc3\xa9");
}

TEST(only_a_close_word_is_suggested)
{
	struct suggestion close = { "strat" }, far = { "banana" };

	for (const char *const *word = (const char *[]){ "state", "start", "delete", NULL }; *word; word++) {
		suggestion_offer(&close, *word);
		suggestion_offer(&far, *word);
	}
	ck_assert_str_eq(close.best, "start");
	ck_assert_ptr_null(far.best);
}

TEST(a_timestamp_agrees_with_the_c_library)
{
	time_t before = time(NULL);
	struct tm parsed = { 0 };

	ck_assert_ptr_nonnull(strptime(timestamp_now().text, "%Y-%m-%dT%H:%M:%S.", &parsed));
	ck_assert_int_ge(timegm(&parsed), before);
	ck_assert_int_le(timegm(&parsed), time(NULL) + 1);
}
