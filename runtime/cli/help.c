#include "runtime/cli/help.h"

#include "runtime/cli/commit.h"
#include "runtime/spec/spec.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define FLAG_WIDTH 26

static const char overview[] = "Run code that you do not trust in a container that is confined by default.\n"
			       "As sbx-oci, it is a plain OCI runtime with the command line of runc.\n";

static const char overview_examples[] = "echo 'print(6*7)' | sbx do python3 -\n"
					"sbx run bundle/\n"
					"sbx register docker\n"
					"sbx run --help\n";

static void print_flags(struct arena *arena, const struct flag *flags)
{
	for (const struct flag *flag = flags; flag && flag->name; flag++) {
		if (!flag->help)
			continue;

		const char *letter = flag->letter ? arena_printf(arena, "-%c,", flag->letter) : "";
		const char *form = arena_printf(arena, "--%s %s", flag->name, flag->value ? flag->value : "");
		printf("  %-3s %-*s %s\n", letter, FLAG_WIDTH, form, flag->help);
	}
}

static void print_examples(const char *lines)
{
	puts("\nExamples:");
	while (*lines) {
		int length = (int)strcspn(lines, "\n");

		printf("  %.*s\n", length, lines);
		lines += length + (lines[length] == '\n');
	}
}

static void print_overview(struct arena *arena)
{
	printf("Usage: sbx [GLOBAL OPTIONS] COMMAND [OPTIONS] [ARGUMENTS]\n\n%s\nCommands:\n", overview);
	for (size_t i = 0; commands[i]; i++)
		if (!commands[i]->unsupported)
			printf("  %-10s %s\n", commands[i]->name, commands[i]->summary);
	puts("\nGlobal options:");
	print_flags(arena, global_flags);
	print_flags(arena, help_flags);
	print_examples(overview_examples);
}

void print_help(struct arena *arena, const struct command *command)
{
	if (!command) {
		print_overview(arena);
		return;
	}
	printf("Usage: sbx %s [OPTIONS]%s%s\n\n", command->name, command->operands ? " " : "",
	       command->operands ? command->operands : "");
	printf("%c%s.\n", toupper(command->summary[0]), command->summary + 1);
	if (command->details)
		printf("\n%s", command->details);
	puts("\nOptions:");
	print_flags(arena, command->flags);
	for (size_t i = 0; i < ARRAY_LEN(command->shared_flags); i++)
		print_flags(arena, command->shared_flags[i]);
	print_flags(arena, help_flags);
	print_examples(command->examples);
}

/* Docker takes the last line that holds the word "version", so only the first may. */
void print_version(void)
{
	printf("sbx version %s\ncommit: %s\nspec: %s\n", PACKAGE_VERSION, SBX_COMMIT, OCI_VERSION);
}

static int run_help(const struct call *call, struct error *err)
{
	const struct command *command = NULL;

	if (call->operands.len > 0 && command_find(call->operands.at[0], &command, err) < 0)
		return -1;
	if (command && command->unsupported)
		return command->run(call, err);
	print_help(call->arena, command);
	return 0;
}

const struct command help_command = {
	.name = "help",
	.operands = "[COMMAND]",
	.summary = "list the commands, or describe one",
	.examples = "sbx help run\n",
	.max_operands = 1,
	.failure_status = EXIT_NO_SUCH_COMMAND,
	.run = run_help,
};
