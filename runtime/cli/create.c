#include "runtime/base/text.h"
#include "runtime/cli/shared_flags.h"
#include "runtime/cli/target.h"

static int run_create(const struct call *call, struct error *err)
{
	AUTO_CONTAINER struct container *container = NULL;
	struct create_request request = call->creation;

	request.id = call->operands.at[0];
	request.bundle = text_empty(request.bundle) ? "." : request.bundle;
	request.launch = call->launch;
	return container_create(&call->runtime, &request, &container, err);
}

const struct command create_command = {
	.name = "create",
	.operands = "ID",
	.summary = "set up a container from a bundle, ready for start",
	.details = "The container keeps this command's standard input, output and error.\n",
	.examples = "sbx create --bundle bundle/ job1\n"
		    "sbx start job1\n",
	.shared_flags = { creation_flags, handover_flags, bounds_flags },
	.min_operands = 1,
	.max_operands = 1,
	.enters_container = true,
	.takes_sockets = true,
	.run = run_create,
};
