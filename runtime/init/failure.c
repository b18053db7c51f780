/* Tells sbx why the workload cannot be started. */
#include "runtime/init/init.h"

#include <sys/param.h>

/* So that a long name cannot push the cause out of a message. */
#define LONGEST_TEXT ((size_t)400)

const char *step = "init";

void blame_program(bool blamed)
{
	testimony->failure.error.unrunnable = blamed;
}

const char *decimal(uint64_t number)
{
	static char digits[21];
	char *first = digits + sizeof(digits) - 1;

	do
		*--first = (char)('0' + number % 10);
	while ((number /= 10) > 0);
	return first;
}

void fail(enum message_type type, int code, const char **texts)
{
	struct error *err = &testimony->failure.error;

	for (size_t at = 0, length; *texts; texts++, at += length) {
		length = MIN(MIN(strlen(*texts), LONGEST_TEXT), sizeof(err->message) - 1 - at);
		memcpy(err->message + at, *texts, length);
	}
	memcpy(err->step, step, strlen(step));
	err->code = code;
	testimony->failure.type = type;
	syscall(SYS_write, order->fd[ORDER_CHANNEL], &testimony->failure, sizeof(testimony->failure));
	_exit(1);
}
