/* What commands share for printing. Main reports a failed write to standard output, once. */
#pragma once

#include "runtime/base/json_write.h"
#include "runtime/watch/verdict.h"

/* Finishes the writer and prints its text. */
void print_json(struct json_writer *out);

/* Prints cells in aligned columns, a row after another. The cells are made safe for a terminal. */
void print_table(struct arena *arena, size_t columns, const struct strings *cells);

/* To the log and to standard error, with the step ahead of the message. */
void print_error(const struct error *err);

/* Says on standard error why sbx or a limit ended a foreground run. Returns the exit status. */
int print_verdict(const struct verdict *verdict);
