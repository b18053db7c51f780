/* What commands share for printing. Main reports a failed write to standard output, once. */
#pragma once

#include "runtime/base/json_write.h"
#include "runtime/container/container.h"

/* Finishes the writer and prints its text. */
void print_json(struct json_writer *out);

/* Prints cells in aligned columns, a row after another. The cells are made safe for a terminal. */
void print_table(struct arena *arena, size_t columns, const struct strings *cells);

/* To the log and to standard error, with the step ahead of the message. */
void print_error(const struct error *err);

/* Says on standard error why sbx or a limit ended a foreground run. Returns the exit status. */
int print_verdict(const struct verdict *verdict);

/* When the fault is the program's, prints it and returns 127 (not found) or 126. Otherwise returns -1. */
int fail_like_a_shell(const struct error *err);

/* The same for run and exec in the foreground, except that the policy oci keeps runc's statuses. */
int fail_to_launch(const struct launch *launch, const char *policy, const struct error *err);
