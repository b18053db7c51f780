/* Time, as nanoseconds. */
#pragma once

#include "runtime/base/macros.h"

#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS UINT64_C(1000000)

uint64_t clock_ns(clockid_t clock);

struct timestamp {
	char text[40];
};

/* The present in RFC 3339 form, in UTC, with nanoseconds. */
struct timestamp timestamp_now(void);
