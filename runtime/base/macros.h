/* The few macros and value types that every module uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Optional values. Zero never stands for "absent". */
struct opt_bool {
	bool set;
	bool value;
};

struct opt_u32 {
	bool set;
	uint32_t value;
};

struct opt_u64 {
	bool set;
	uint64_t value;
};

struct opt_i64 {
	bool set;
	int64_t value;
};
