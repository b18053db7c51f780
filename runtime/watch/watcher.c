/* The process that keeps a run's deadlines. It is outside the container, and outlives its caller. */
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/linux/process.h"
#include "runtime/watch/watch.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define DEFAULT_GRACE_NS NS_PER_SECOND
#define SHORTEST_WAIT_NS (20 * NS_PER_MS)
#define CONCLUSION_PATIENCE_MS 50

enum event {
	RUN_ENDED,
	CALLER_DIED,
	TIME_PASSED
};

static enum event await(const struct watch *watch, int caller, uint64_t ns)
{
	struct pollfd ends[] = { { .fd = watch->pidfd, .events = POLLIN },
				 { .fd = caller, .events = POLLIN } };
	struct timespec limit = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };

	if (ppoll(ends, ARRAY_LEN(ends), ns == NEVER ? NULL : &limit, NULL) <= 0)
		return TIME_PASSED;
	return ends[1].revents ? CALLER_DIED : RUN_ENDED;
}

/*
 * The deadline that has passed or, if none has, how long none can. Before the start that is a whole
 * timeout, and CPU time cannot grow faster than every processor at once. So an idle run needs no polling.
 */
static enum reason check_deadlines(struct watch *watch, uint64_t *wait_ns)
{
	const struct bounds *bounds = &watch->bounds;
	uint64_t started = watch->tally->started_ns;

	*wait_ns = NEVER;
	if (bounds->timeout_ns.set) {
		uint64_t elapsed = started ? clock_ns(CLOCK_MONOTONIC) - started : 0;

		if (started && elapsed >= bounds->timeout_ns.value)
			return REASON_TIMEOUT;
		*wait_ns = bounds->timeout_ns.value - elapsed;
		if (!started)
			*wait_ns = MAX(*wait_ns, SHORTEST_WAIT_NS);
	}
	if (bounds->cpu_time_ns.set) {
		uint64_t used = started ? cgroup_cpu_ns(watch->cgroup).value : 0;

		if (started && used >= bounds->cpu_time_ns.value)
			return REASON_CPU_TIME;
		uint64_t soonest = (bounds->cpu_time_ns.value - used) / (uint64_t)get_nprocs();
		*wait_ns = MIN(*wait_ns, MAX(soonest, SHORTEST_WAIT_NS));
	}
	return REASON_EXITED;
}

static void end_with_grace(struct watch *watch, enum reason cause)
{
	const struct opt_u64 *grace = &watch->bounds.grace_ns;
	struct error ignored;

	tally_note_cause(watch->tally, cause);
	if (!cgroup_present(watch->cgroup) ||
	    cgroup_signal(watch->cgroup, SIGTERM, watch->has_init ? watch->pid : 0, &ignored) < 0)
		process_signal(watch->pidfd, SIGTERM);
	if (await(watch, -1, grace->set ? grace->value : DEFAULT_GRACE_NS) != RUN_ENDED)
		watch_kill(watch, cause);
}

static void keep_deadlines(struct watch *watch, int caller)
{
	enum event event = TIME_PASSED;
	uint64_t wait_ns;

	while (event == TIME_PASSED) {
		enum reason cause = check_deadlines(watch, &wait_ns);

		if (cause != REASON_EXITED) {
			end_with_grace(watch, cause);
			return;
		}
		event = await(watch, caller, wait_ns);
	}
	if (event == CALLER_DIED && watch->tally->status < 0)
		watch_kill(watch, REASON_KILLED);
}

__attribute__((noreturn)) static void watcher_run(struct watch *watch, int caller)
{
	struct verdict verdict;
	struct error err;
	sigset_t all;

	/* What ends a harness, such as SIGTERM to all that it started, must not end its deadlines. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);

	keep_deadlines(watch, caller);
	process_ends_within(watch->pidfd, WAIT_FOREVER);
	watch->ended_ns = clock_ns(CLOCK_MONOTONIC);

	int status = watch->tally->status < 0 ? process_peek_status(watch->pidfd, watch->pid) : -1;
	/*
	 * A live caller concludes, and then dismisses the watcher. An output relay has the last word on
	 * that bound. Either may be held up by a slow reader, which must not prolong the run.
	 */
	int awaited = caller >= 0 ? caller : watch->output_relay;
	if (!process_ends_within(awaited, CONCLUSION_PATIENCE_MS)) {
		watch_kill_leftovers(watch);
		process_ends_within(awaited, WAIT_FOREVER);
	}
	if (!watch->tally->concluded && watch_conclude(watch, status, NULL, &verdict, &err) < 0)
		log_warning("%s", err.message);
	_exit(0);
}

pid_t watcher_start(struct watch *watch, int lifeline, int caller, struct error *err)
{
	int keep[] = {
		watch->tally_fd,  watch->pidfd, watch->workspace, watch->tmp,          watch->netns,
		watch->report_fd, lifeline,     caller,           watch->output_relay,
	};

	watch_close_cgroups(watch);

	pid_t pid = process_fork_helper("sbx-watcher", keep, ARRAY_LEN(keep), err);
	if (pid == 0)
		watcher_run(watch, caller);
	return pid;
}
