#include "runtime/base/steps.h"

#include "runtime/base/clock.h"
#include "runtime/base/log.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRACED_STEPS 96

/* Shared with the child, which cannot reach the log. */
static struct trace {
	atomic_int count;
	struct timing {
		const char *name;
		pid_t pid;
		uint64_t began_ns, ended_ns;
	} steps[TRACED_STEPS];
} * trace;

void steps_trace(void)
{
	void *memory = mmap(NULL, sizeof(*trace), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	trace = memory == MAP_FAILED ? NULL : memory;
}

void steps_log(void)
{
	for (const struct timing *step = trace ? trace->steps : NULL;
	     step && step < trace->steps + TRACED_STEPS; step++)
		if (step->ended_ns)
			log_debug("%-6s %-16s at %6.3f ms took %6.3f ms",
				  step->pid == getpid() ? "parent" : "child", step->name,
				  (double)(step->began_ns - trace->steps[0].began_ns) / NS_PER_MS,
				  (double)(step->ended_ns - step->began_ns) / NS_PER_MS);
}

int step_begin(const char *name, struct error *err)
{
	int slot = trace ? trace->count++ : TRACED_STEPS;

	(void)err;
	if (trace && slot < TRACED_STEPS)
		trace->steps[slot] = (struct timing){ name, getpid(), clock_ns(CLOCK_MONOTONIC) };
	return slot;
}

void step_end(int slot, const char *name, struct error *failure)
{
	if (trace && slot >= 0 && slot < TRACED_STEPS)
		trace->steps[slot].ended_ns = clock_ns(CLOCK_MONOTONIC);
	if (failure && failure->step[0] == '\0')
		snprintf(failure->step, sizeof(failure->step), "%s", name);
}
