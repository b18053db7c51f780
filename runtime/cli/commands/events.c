#include "cgroup/stats.h"
#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/cli/command.h"
#include "runtime/cli/output.h"
#include "runtime/cli/shared_flags.h"

#include <stdio.h>

#define DEFAULT_INTERVAL (5 * NS_PER_SECOND)

struct settings {
	struct opt_u64 interval;
	bool once;
};

static const struct flag flags[] = {
	{ "interval", 0, "TIME", "how often to print statistics (default 5s)",
	  INTO_WITH(struct settings, interval, flag_duration) },
	{ "stats", 0, NULL, "print the statistics once, and exit", INTO(struct settings, once) },
	{ 0 },
};

/* Statistics come from the cgroup, if there is one. */
static int print_event(const char *type, const char *id, struct cgroup *cgroup, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct json_writer *out = json_writer_new(&scratch, JSON_ONE_LINE);

	json_open_object(out, NULL);
	json_put_string(out, "type", type);
	json_put_string(out, "id", id);
	if (cgroup)
		cgroup_write_stats(cgroup, out, "data");
	json_close_object(out);
	print_json(out);
	return fflush(stdout) == 0 ? 0 : FAIL_ERRNO(err, "write an event");
}

static int stream(const char *id, struct cgroup *cgroup, int pidfd, struct oom_watch *oom, uint64_t interval,
		  struct error *err)
{
	uint64_t last = clock_ns(CLOCK_MONOTONIC);

	for (;;) {
		uint64_t waited = clock_ns(CLOCK_MONOTONIC) - last,
			 left = waited < interval ? interval - waited : 0;
		const struct timespec timeout = { (time_t)(left / NS_PER_SECOND),
						  (long)(left % NS_PER_SECOND) };
		struct pollfd events[] = { { .fd = pidfd, .events = POLLIN }, oom->event };
		int ready = ppoll(events, ARRAY_LEN(events), &timeout, NULL);

		if (ready < 0 && errno != EINTR)
			return FAIL_ERRNO(err, "wait for an event");
		/* First, since it may be why the container has ended. */
		if (oom_watch_fired(cgroup, oom) && print_event("oom", id, NULL, err) < 0)
			return -1;
		if (events[0].revents)
			return 0;
		if (ready == 0 || left == 0) {
			last = clock_ns(CLOCK_MONOTONIC);
			if (print_event("stats", id, cgroup, err) < 0)
				return -1;
		}
	}
}

static int run_events(const struct call *call, struct error *err)
{
	const struct settings *settings = call->settings;
	AUTO_CONTAINER struct container *container = NULL;
	const char *id = call->operands.at[0];
	struct cgroup *cgroup;
	struct oom_watch oom;

	if (open_target(call, &container, err) < 0)
		return -1;

	int pidfd = container_first_pidfd(container, err);
	if (pidfd < 0 || container_cgroup(container, &cgroup, err) < 0)
		return -1;
	if (!cgroup_present(cgroup))
		return FAIL(err, "the container has no cgroup, so nothing is counted");
	if (settings->once)
		return print_event("stats", id, cgroup, err);
	if (oom_watch_open(cgroup, &oom, err) < 0)
		return -1;

	int result = stream(id, cgroup, pidfd, &oom,
			    settings->interval.set ? settings->interval.value : DEFAULT_INTERVAL, err);
	close_fd(&oom.event.fd);
	return result;
}

const struct command events_command = {
	.name = "events",
	.operands = "ID",
	.summary = "print a container's statistics and out-of-memory events",
	.details = "Each event is one line of JSON, of the type \"stats\" or \"oom\". They end when the "
		   "container does.\n",
	.examples = "sbx events --stats job1\n"
		    "sbx events --interval 1s job1\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_events,
};
