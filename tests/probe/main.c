#include "tests/probe/probe.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const tables[] = {
	census_commands,  handover_commands, load_commands,    net_commands,
	process_commands, seccomp_commands,  syscall_commands, terminal_commands,
};

long must(long result, const char *what)
{
	if (result < 0)
		err(2, "%s", what);
	return result;
}

long long number(const char *text)
{
	static const char units[] = "kmg";
	char *end;
	unsigned long long value = strtoull(text, &end, 0);
	const char *unit = *end ? strchr(units, *end) : NULL;

	if (end == text || end[unit ? 1 : 0])
		errx(2, "not a number: %s", text);
	return (long long)(unit ? value << (10 * (unit - units + 1)) : value);
}

int outcome(long result)
{
	puts(result < 0 ? strerrorname_np(errno) : "ok");
	return result < 0;
}

int main(int argc, char **argv)
{
	/* A probe is often killed, and what it printed until then matters. */
	setlinebuf(stdout);
	for (size_t i = 0; argc > 1 && i < LENGTH(tables); i++)
		for (const struct command *command = tables[i]; command->name; command++) {
			if (strcmp(command->name, argv[1]) != 0)
				continue;
			if (argc - 2 < command->min_arguments)
				errx(2, "usage: %s %s", command->name, command->arguments);
			return command->run(argv + 2);
		}
	for (size_t i = 0; i < LENGTH(tables); i++)
		for (const struct command *command = tables[i]; command->name; command++)
			fprintf(stderr, "probe %s %s\n\t%s\n", command->name, command->arguments,
				command->summary);
	return 2;
}
