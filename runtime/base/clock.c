#include "runtime/base/clock.h"

#include <stdio.h>

#define SECONDS_PER_DAY 86400U

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static unsigned days_in_month(unsigned year, unsigned month)
{
	static const uint8_t days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return days[month] + (month == 1 && leap);
}

/* gmtime_r would load the local time zone from disk, on the path of every create. */
struct timestamp timestamp_now(void)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	unsigned day = (unsigned)(now / NS_PER_SECOND / SECONDS_PER_DAY);
	unsigned second = (unsigned)(now / NS_PER_SECOND % SECONDS_PER_DAY);
	unsigned months = 1970 * 12;
	struct timestamp stamp;

	for (; day >= days_in_month(months / 12, months % 12); months++)
		day -= days_in_month(months / 12, months % 12);
	snprintf(stamp.text, sizeof(stamp.text), "%04u-%02u-%02uT%02u:%02u:%02u.%09uZ", months / 12 % 10000,
		 months % 12 + 1, day % 31 + 1, second / 3600, second / 60 % 60, second % 60,
		 (unsigned)(now % NS_PER_SECOND));
	return stamp;
}
