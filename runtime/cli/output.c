#include "runtime/cli/output.h"

#include "runtime/base/log.h"
#include "runtime/base/text.h"

#include <stdio.h>
#include <stdlib.h>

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

int print_outcome(int result, const struct verdict *verdict, const struct error *err)
{
	char line[sizeof(verdict->explanation) + 8];

	snprintf(line, sizeof(line), "sbx: %s\n", verdict->explanation);
	if (verdict->explanation[0])
		log_to_stderr(line);
	if (result >= 0)
		return verdict->exit_code < 0 ? EXIT_FAILURE : verdict->exit_code;
	if (!err->unrunnable)
		return -1;
	print_error(err);
	return err->code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
