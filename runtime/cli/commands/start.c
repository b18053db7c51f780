#include "runtime/cli/command.h"

static int run_start(const struct call *call, struct error *err)
{
	AUTO_CONTAINER struct container *container = NULL;

	if (open_target(call, &container, err) < 0)
		return -1;
	return container_start(container, err);
}

const struct command start_command = {
	.name = "start",
	.operands = "ID",
	.summary = "run the program of a created container",
	.examples = "sbx start job1\n",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_start,
};
