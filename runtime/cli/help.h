/* Help, written from the tables of commands and flags. The shell completions read it too. */
#pragma once

#include "runtime/cli/command.h"

/* NULL is the program as a whole. */
void print_help(struct arena *arena, const struct command *command);
void print_version(void);
