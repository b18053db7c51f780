/* podman and CRI-O take a successful "checkpoint --help" as proof of support, so even that fails. */
#include "runtime/cli/command.h"

static int refuse(const struct call *call, struct error *err)
{
	(void)call;
	return FAIL(err, "checkpoint and restore are not supported by sbx");
}

const struct command checkpoint_command = { .name = "checkpoint", .unsupported = true, .run = refuse };
const struct command restore_command = { .name = "restore", .unsupported = true, .run = refuse };
