/* Limits on a run that are kept from outside its container. */
#pragma once

#include "runtime/base/macros.h"

struct bounds {
	struct opt_u64 timeout_ns, cpu_time_ns, output_bytes;
	struct opt_u64 grace_ns; /* from SIGTERM to SIGKILL; one second when not set */
};
