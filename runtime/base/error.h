/*
 * A fallible function returns a negative value and fills a struct error.
 * The struct holds no pointers, so it crosses a socket between processes unchanged.
 */
#pragma once

#include "runtime/base/macros.h"

#include <errno.h>

struct error {
	int code;        /* an errno value, or 0 when no system call failed */
	char step[27];   /* the set-up step that failed, or empty */
	bool unrunnable; /* sbx did its part, but the program is missing or cannot be executed */
	char message[992];
};

/* Each of these evaluates to -1, to be returned. */
#define FAIL(err, ...) (error_set(err, 0, __VA_ARGS__), -1)
/* Appends ": " and the text of errno, or of the given code. */
#define FAIL_ERRNO(err, ...) (error_set(err, errno, __VA_ARGS__), -1)
#define FAIL_CODE(err, code, ...) (error_set(err, code, __VA_ARGS__), -1)
/* Has the code and not its text, for words that engines match. */
#define FAIL_PLAINLY(err, number, ...) (error_set(err, 0, __VA_ARGS__), (err)->code = (number), -1)
/* Puts context and ": " ahead of an error that is already set. */
#define FAIL_WITHIN(err, ...) (error_prefix(err, __VA_ARGS__), -1)

PRINTF_LIKE(3, 4) void error_set(struct error *err, int code, const char *format, ...);
PRINTF_LIKE(2, 3) void error_prefix(struct error *err, const char *format, ...);
