/* Runs another program to its end: a hook, or a helper of the host's. */
#pragma once

#include "runtime/base/file.h"
#include "runtime/base/vec.h"

struct command {
	const char *path;
	bool searched;       /* path is looked up in PATH */
	struct strings args; /* empty gives just the path */
	struct strings env;  /* empty gives the caller's */
	const char *cwd;     /* where it starts if it can, or NULL */
	struct bytes input;
	struct opt_u32 timeout_seconds;
	int abort_fd; /* a pidfd whose end makes waiting pointless, or -1 */
};

/* Fails unless the program exits with 0. The error quotes the end of what it printed. */
MUST_CHECK int command_run(const struct command *command, struct error *err);
