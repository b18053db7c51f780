#include "runtime/cli/signal_name.h"

#include "runtime/base/number.h"

#include <signal.h>
#include <string.h>

/* The second names, which the C library does not give. */
static const struct {
	const char *name;
	int number;
} aliases[] = { { "IOT", SIGABRT }, { "CLD", SIGCHLD }, { "IO", SIGPOLL } };

/* The number from 0 to max that is the whole text, or -1. */
static int number_up_to(const char *text, int max)
{
	struct error not_a_number;
	uint64_t value;

	return parse_u64(text, (uint64_t)max, &value, &not_a_number) < 0 ? -1 : (int)value;
}

/* What follows RTMIN or RTMAX: nothing, or the sign that leads into the range and a distance. */
static int real_time_signal(const char *rest, int end, char sign)
{
	int distance = rest[0] == sign ? number_up_to(rest + 1, SIGRTMAX - SIGRTMIN) : -1;

	if (rest[0] == '\0')
		return end;
	if (distance < 0)
		return -1;
	return sign == '+' ? end + distance : end - distance;
}

static int named_signal(const char *name)
{
	if (strncasecmp(name, "SIG", 3) == 0)
		name += 3;
	if (strncasecmp(name, "RTMIN", 5) == 0)
		return real_time_signal(name + 5, SIGRTMIN, '+');
	if (strncasecmp(name, "RTMAX", 5) == 0)
		return real_time_signal(name + 5, SIGRTMAX, '-');
	for (int number = 1; number < SIGRTMIN; number++) {
		const char *known = sigabbrev_np(number);

		if (known && strcasecmp(name, known) == 0)
			return number;
	}
	for (size_t i = 0; i < ARRAY_LEN(aliases); i++)
		if (strcasecmp(name, aliases[i].name) == 0)
			return aliases[i].number;
	return -1;
}

int parse_signal(const char *text, int *signal, struct error *err)
{
	*signal = number_up_to(text, SIGRTMAX);
	if (*signal < 0)
		*signal = named_signal(text);
	return *signal < 0 ? FAIL(err, "unknown signal \"%.40s\"", text) : 0;
}
