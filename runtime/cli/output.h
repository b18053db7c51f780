/* What commands share for printing. Main reports a failed write to standard output, once. */
#pragma once

#include "runtime/base/json_write.h"
#include "runtime/sandbox/sandbox.h"

/* Finishes the writer and prints its text. */
void print_json(struct json_writer *out);

/* Prints cells in aligned columns, a row after another. The cells are made safe for a terminal. */
void print_table(struct arena *arena, size_t columns, const struct strings *cells);

/* To the log and to standard error, with the step ahead of the message. */
void print_error(const struct error *err);

/*
 * Says on standard error why sbx or a limit ended a run, and returns the exit status. After a failure that is
 * -1, unless the fault is the program's: then it prints that, and returns 127 (not found) or 126 as a shell
 * does.
 */
int print_outcome(int result, const struct verdict *verdict, const struct error *err);
