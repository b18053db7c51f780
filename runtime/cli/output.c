#include "runtime/cli/output.h"

#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/watch/relay.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define COLUMN_GAP 3
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

void print_json(struct json_writer *out)
{
	fputs(json_writer_finish(out).data, stdout);
}

void print_table(struct arena *arena, size_t columns, const struct strings *cells)
{
	size_t *widths = arena_array(arena, columns, sizeof(*widths));
	const char **texts = arena_array(arena, cells->len, sizeof(*texts));

	for (size_t i = 0; i < cells->len; i++) {
		texts[i] = text_printable(arena, cells->at[i] ? cells->at[i] : "");
		if (strlen(texts[i]) > widths[i % columns])
			widths[i % columns] = strlen(texts[i]);
	}
	for (size_t i = 0; i < cells->len; i++) {
		if (i % columns == columns - 1)
			puts(texts[i]);
		else
			printf("%-*s", (int)widths[i % columns] + COLUMN_GAP, texts[i]);
	}
}

void print_error(const struct error *err)
{
	log_error("%s%s%s", err->step, err->step[0] ? ": " : "", err->message);
}

int print_verdict(const struct verdict *verdict)
{
	if (verdict->explanation[0] && relay_await(STDERR_FILENO, POLLOUT))
		fprintf(stderr, "sbx: %s\n", verdict->explanation);
	return verdict->exit_code;
}

int fail_like_a_shell(const struct error *err)
{
	if (!text_equal(err->step, "program") && !text_equal(err->step, "execve"))
		return -1;
	print_error(err);
	return err->code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

int fail_to_launch(const struct launch *launch, const char *policy, const struct error *err)
{
	return launch->foreground && !text_equal(policy, "oci") ? fail_like_a_shell(err) : -1;
}
