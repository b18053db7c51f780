#include "runtime/base/text.h"
#include "runtime/cli/command.h"
#include "runtime/cli/shared_flags.h"

static int run_create(const struct call *call, struct error *err)
{
	struct create_request request = call->creation;
	struct session session;
	int result = 0;

	request.bundle = text_empty(request.bundle) ? "." : request.bundle;
	if (session_begin(&session, container_new(&call->runtime, call->operands.at[0]), &call->launch, false,
			  err) < 0 ||
	    session_create(&session, &request, err) < 0)
		result = session_fail(&session, err);
	session_end(&session);
	return result;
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
