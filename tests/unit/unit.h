/*
 * Unit tests register themselves:
 *
 *	TEST(a_comment_is_refused_with_its_line) { ... }
 *	TEST_EACH(each_bad_size_is_refused, bad_sizes, row) { ... row->text ... }
 *
 * CK_RUN_CASE=AREA_TOPIC runs the tests of one file. Each test runs in a process of its own,
 * with an empty arena and err.
 */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

#include <check.h>
#include <string.h>

extern struct arena *const arena;
extern struct error *const err;

void unit_register(const char *file, const TTest *test, size_t repeats);

#define UNIT_REGISTER(name, repeats)                                                                         \
	__attribute__((constructor)) static void register_##name(void)                                       \
	{                                                                                                    \
		unit_register(__FILE__, name, repeats);                                                      \
	}

#define TEST(name)                                                                                           \
	static void name##_body(void);                                                                       \
	START_TEST(name)                                                                                     \
	{                                                                                                    \
		name##_body();                                                                               \
	}                                                                                                    \
	UNIT_REGISTER(name, 1)                                                                               \
	static void name##_body(void)

#define TEST_EACH(name, table, row)                                                                          \
	static void name##_body(const __typeof__((table)[0]) *(row));                                        \
	START_TEST(name)                                                                                     \
	{                                                                                                    \
		name##_body(&(table)[_i]);                                                                   \
	}                                                                                                    \
	UNIT_REGISTER(name, ARRAY_LEN(table))                                                                \
	static void name##_body(const __typeof__((table)[0]) *(row))

#define ASSERT_OK(call)                                                                                      \
	do {                                                                                                 \
		if ((call) < 0)                                                                              \
			ck_abort_msg("%s failed: %s", #call, err->message);                                  \
	} while (0)

/* The call fails, and its message holds the text. */
#define ASSERT_FAILS(call, text)                                                                             \
	do {                                                                                                 \
		ck_assert_msg((call) < 0, "%s succeeded; expected \"%s\"", #call, text);                     \
		ck_assert_msg(strstr(err->message, text), "expected \"%s\" in \"%s\"", text, err->message);  \
	} while (0)
