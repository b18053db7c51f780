#include "runtime/cli/command.h"

struct settings {
	bool force;
};

static const struct flag flags[] = {
	{ "force", 'f', NULL, "kill it first if it is running; succeed if it does not exist",
	  INTO(struct settings, force) },
	{ 0 },
};

static int run_delete(const struct call *call, struct error *err)
{
	const struct settings *settings = call->settings;
	AUTO_CONTAINER struct container *container = NULL;

	/* Engines call this after a failed create, which has left nothing. */
	if (open_target(call, &container, err) < 0)
		return settings->force && err->code == ENOENT ? 0 : -1;
	return container_delete(container, settings->force, err);
}

const struct command delete_command = {
	.name = "delete",
	.operands = "ID",
	.summary = "remove a container that is not running, and all that it holds",
	.examples = "sbx delete job1\n"
		    "sbx delete --force job1\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_delete,
};
