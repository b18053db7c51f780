/*
 * A static program that reports what the kernel really applied, inside a container or beside one. It shares
 * no code with the product, so that it stays an independent witness.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

struct command {
	const char *name;
	const char *arguments;
	int min_arguments;
	int (*run)(char **args); /* args follow the name and end with NULL; returns the exit status */
	const char *summary;
};

/* Each file has one table, ended by an empty row. main.c lists the tables. */
extern const struct command census_commands[], handover_commands[], load_commands[], net_commands[],
	process_commands[], seccomp_commands[], syscall_commands[], terminal_commands[];

/* Returns result, or if it is negative exits with status 2 after printing what failed and errno. */
long must(long result, const char *what);

/* Parses a decimal, octal or hexadecimal number with an optional k, m or g, or exits with status 2. */
long long number(const char *text);

/* Prints "ok", or errno's name if result is negative. Returns the matching exit status, 0 or 1. */
int outcome(long result);

/* Listens on path for one message that carries a descriptor. Returns that, and puts the message in text. */
int receive_fd(const char *path, char *text, size_t text_size);
