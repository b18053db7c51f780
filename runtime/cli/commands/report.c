#include "runtime/cli/command.h"
#include "runtime/state/store.h"

#include <stdio.h>

static int run_report(const struct call *call, struct error *err)
{
	struct bytes report;

	if (store_get(call->arena, call->runtime.root, call->operands.at[0], &report, err) < 0)
		return -1;
	fputs(report.data, stdout);
	return 0;
}

const struct command report_command = {
	.name = "report",
	.operands = "ID",
	.summary = "print why a sandbox ended, and what it used, as JSON",
	.details =
		"The start of an ID will do. Reports outlive their containers, whichever engine ran them:\n"
		"the last 1000 are kept for 7 days, or until the host restarts.\n",
	.examples = "sbx report 3f9c\n"
		    "sbx report \"$(cat container.id)\" | jq .reason\n",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_report,
};
