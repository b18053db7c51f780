/* The commands pause and resume. */
#include "runtime/cli/command.h"

static int set_paused(const struct call *call, bool paused, struct error *err)
{
	AUTO_CONTAINER struct container *container = NULL;

	if (open_target(call, &container, err) < 0)
		return -1;
	return container_pause(container, paused, err);
}

static int run_pause(const struct call *call, struct error *err)
{
	return set_paused(call, true, err);
}

static int run_resume(const struct call *call, struct error *err)
{
	return set_paused(call, false, err);
}

const struct command pause_command = {
	.name = "pause",
	.operands = "ID",
	.summary = "freeze every process in a container",
	.examples = "sbx pause job1\n",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_pause,
};

const struct command resume_command = {
	.name = "resume",
	.operands = "ID",
	.summary = "let a paused container go on",
	.examples = "sbx resume job1\n",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_resume,
};
