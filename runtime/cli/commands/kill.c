#include "runtime/cli/command.h"
#include "runtime/cli/signal_name.h"

#include <signal.h>

struct settings {
	bool all;
};

static const struct flag flags[] = {
	{ "all", 'a', NULL, "signal every process in the container", INTO(struct settings, all) },
	{ 0 },
};

static int run_kill(const struct call *call, struct error *err)
{
	const struct settings *settings = call->settings;
	AUTO_CONTAINER struct container *container = NULL;
	int signal = SIGTERM;

	if (open_target(call, &container, err) < 0)
		return -1;
	if (call->operands.len > 1 && parse_signal(call->operands.at[1], &signal, err) < 0)
		return -1;
	return container_kill(container, signal, settings->all, err);
}

const struct command kill_command = {
	.name = "kill",
	.operands = "ID [SIGNAL]",
	.summary = "send a signal to a container's program",
	.details = "SIGNAL is a number, or a name such as KILL, SIGHUP or RTMIN+3. The default is TERM.\n",
	.examples = "sbx kill job1\n"
		    "sbx kill --all job1 KILL\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 2,
	.run = run_kill,
};
