/* The descriptors that sbx was started with. */
#pragma once

#include "runtime/sandbox/sandbox.h"

/* The most that one flag or variable may pass on. */
#define MAX_PASSED_FDS 65536

/* Opens /dev/null in place of a closed 0, 1 or 2, which the next file opened would otherwise become. */
MUST_CHECK int open_standard_streams(struct error *err);

/* Adds the sockets of LISTEN_FDS to what is passed on, if they are meant for this process. */
MUST_CHECK int take_activated_sockets(struct launch *launch, struct error *err);

/*
 * Closes all but the standard streams, what is passed on, and files that an argument names as /dev/fd/N,
 * as the shell's <(...) does. A directory never stays that way: it would lead to the host.
 */
MUST_CHECK int close_strays(struct arena *arena, const struct launch *launch, const char *const *argv,
			    struct error *err);
