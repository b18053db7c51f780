/* Why a run ended. */
#pragma once

#include "runtime/base/macros.h"

enum reason {
	REASON_EXITED,
	REASON_SIGNALED,
	REASON_TIMEOUT,
	REASON_CPU_TIME,
	REASON_MEMORY,
	REASON_OUTPUT,
	REASON_KILLED,
	REASON_SETUP_FAILED,
};

struct verdict {
	enum reason reason;
	int exit_code;         /* what sbx exits with in the foreground */
	int signal;            /* that ended the program, or 0 */
	char explanation[160]; /* one line when sbx or a limit ended the run, else empty */
};
