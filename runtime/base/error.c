#include "runtime/base/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* An oversized value in a message must not push the cause out of the buffer. */
#define CAUSE_ROOM 80

static size_t append(struct error *err, size_t at, const char *text)
{
	size_t length = strnlen(text, sizeof(err->message) - 1 - at);

	memcpy(err->message + at, text, length);
	err->message[at + length] = '\0';
	return at + length;
}

void error_set(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message) - CAUSE_ROOM, format, args);
	va_end(args);
	err->code = code;
	err->step[0] = '\0';
	err->unrunnable = false;
	if (code != 0) {
		size_t cause = append(err, strlen(err->message), ": ");

		/* Not strerror, which looks for translations. */
		append(err, cause, strerrordesc_np(code) ? strerrordesc_np(code) : "unknown error");
		/* Engines choose exit codes by matching Go's lower-case wording. */
		err->message[cause] = (char)tolower((unsigned char)err->message[cause]);
	}
}

void error_prefix(struct error *err, const char *format, ...)
{
	char inner[sizeof(err->message)];
	va_list args;

	memcpy(inner, err->message, sizeof(inner));
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message) / 2, format, args);
	va_end(args);
	append(err, append(err, strlen(err->message), ": "), inner);
}
