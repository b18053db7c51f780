/* Raw system calls, to see what a filter or a missing capability makes of them. */
#include "tests/probe/probe.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
	const char *name;
	long number;
} syscalls[] = {
#include "tests/probe/syscall-names.h"
};

static long syscall_number(const char *name)
{
	if (isdigit((unsigned char)name[0]))
		return number(name);
	for (size_t i = 0; i < LENGTH(syscalls); i++)
		if (strcmp(syscalls[i].name, name) == 0)
			return syscalls[i].number;
	errx(2, "unknown system call: %s", name);
}

static long argument(const char *text)
{
	static char buffer[65536];

	if (strcmp(text, "buffer") == 0)
		return (long)buffer;
	return isdigit((unsigned char)text[text[0] == '-']) ? number(text) : (long)text;
}

static int call_one(char **args)
{
	long values[6] = { 0 };

	for (size_t i = 0; i < LENGTH(values) && args[i + 1]; i++)
		values[i] = argument(args[i + 1]);
	return outcome(syscall(syscall_number(args[0]), values[0], values[1], values[2], values[3], values[4],
			       values[5]));
}

static int call_each(char **args)
{
	for (; *args; args++) {
		char *words[8] = { 0 };

		printf("%s ", *args);
		for (size_t i = 0; i < LENGTH(words) - 1; i++)
			words[i] = strsep(args, ",");
		call_one(words);
	}
	return 0;
}

const struct command syscall_commands[] = {
	{ "syscall", "NAME|NUMBER [ARG...]", 1, call_one,
	  "prints ok or errno's name; an ARG is a number, `buffer` (64 KiB of zeros) or a string" },
	{ "syscalls", "NAME[,ARG...]...", 1, call_each,
	  "makes several calls and prints each with its outcome" },
	{ 0 },
};
