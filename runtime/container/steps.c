/* Runs a table of steps, and times them. */
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/container/job.h"

#include <sys/mman.h>

#define TRACED_STEPS 96

/* Shared with the child, which cannot reach the log. */
struct trace {
	uint64_t began_ns;
	atomic_uint count;
	struct {
		const char *name;
		bool in_parent;
		uint64_t began_ns, ended_ns;
	} steps[TRACED_STEPS];
};

void trace_begin(struct job *job)
{
	void *memory = log_debugging() ? mmap(NULL, sizeof(*job->trace), PROT_READ | PROT_WRITE,
					      MAP_SHARED | MAP_ANONYMOUS, -1, 0)
				       : MAP_FAILED;

	if (memory != MAP_FAILED) {
		job->trace = memory;
		job->trace->began_ns = clock_ns(CLOCK_MONOTONIC);
	}
}

void trace_end(struct job *job)
{
	const struct trace *trace = job->trace;

	if (!trace)
		return;
	for (unsigned i = 0; i < trace->count && i < TRACED_STEPS; i++)
		if (trace->steps[i].name && trace->steps[i].ended_ns)
			log_debug("%-6s %-16s at %6.3f ms took %6.3f ms",
				  trace->steps[i].in_parent ? "parent" : "child", trace->steps[i].name,
				  (double)(trace->steps[i].began_ns - trace->began_ns) / NS_PER_MS,
				  (double)(trace->steps[i].ended_ns - trace->steps[i].began_ns) / NS_PER_MS);
	munmap(job->trace, sizeof(*trace));
	job->trace = NULL;
}

static int run_timed(const struct step *step, struct job *job, struct error *err)
{
	struct trace *trace = job->trace;
	unsigned slot = trace ? trace->count++ : TRACED_STEPS;

	if (slot >= TRACED_STEPS)
		return step->run(job, err);
	trace->steps[slot].name = step->name;
	trace->steps[slot].in_parent = !job->in_child;
	trace->steps[slot].began_ns = clock_ns(CLOCK_MONOTONIC);

	int result = step->run(job, err);
	trace->steps[slot].ended_ns = clock_ns(CLOCK_MONOTONIC);
	return result;
}

int steps_run(const struct step *steps, size_t count, struct job *job, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (run_timed(&steps[i], job, err) < 0)
			return error_in_step(err, steps[i].name);
	return 0;
}
