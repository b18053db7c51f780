/*
 * The first process of a sandbox. It reaps orphans, forwards signals, answers refused system calls,
 * and ends when the workload does. It runs inside the cgroup, so all of that is charged to the sandbox.
 */
#pragma once

#include "runtime/watch/tally.h"

#include <sys/types.h>

struct init {
	pid_t workload;
	struct tally *tally;
	const struct filter *filter;
	int inbox;    /* brings the listeners of seccomp filters, or is -1 */
	int lifeline; /* reads end-of-file once nobody keeps the deadline, or is -1 */
	int events, signals;
};

/* Every signal must have been blocked since before the workload was forked. */
MUST_CHECK int init_prepare(struct init *init, struct error *err);
__attribute__((noreturn)) void init_run(struct init *init);
