/* The options of `sbx do`, beside the bounds that it shares with run and exec. */
#pragma once

#include "runtime/cli/flags.h"

struct do_settings {
	const char *rootfs, *out, *gateway;
	struct strings inputs, read_only, env;
	struct opt_u64 memory, millicpus, pids, workspace_size, out_size;
};

extern const struct flag do_flags[];
