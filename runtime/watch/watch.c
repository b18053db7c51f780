#include "runtime/watch/watch.h"

#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/base/units.h"
#include "runtime/linux/process.h"
#include "runtime/watch/audit.h"
#include "runtime/watch/store.h"

#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/vfs.h>

/* How long the init has to pass on the status of a killed workload. */
#define INIT_PATIENCE_MS 50

struct watch watch_blank(struct arena *arena, const char *id)
{
	return (struct watch){
		.arena = arena,
		.id = id,
		.tally_fd = -1,
		.pidfd = -1,
		.workspace = -1,
		.tmp = -1,
		.netns = -1,
		.output_relay = -1,
		.report_fd = -1,
	};
}

bool watch_has_deadline(const struct watch *watch)
{
	return watch->bounds.timeout_ns.set || watch->bounds.cpu_time_ns.set;
}

static void let_go(struct watch *watch)
{
	close_fd(&watch->workspace);
	close_fd(&watch->tmp);
	close_fd(&watch->netns);
	close_fd(&watch->output_relay);
	close_fd(&watch->report_fd);
}

void watch_close_cgroups(struct watch *watch)
{
	if (watch->cgroup)
		cgroup_close(watch->cgroup);
	if (watch->outer)
		cgroup_close(watch->outer);
}

void watch_close(struct watch *watch)
{
	let_go(watch);
	close_fd(&watch->tally_fd);
	close_fd(&watch->pidfd);
	tally_unmap(watch->tally);
	watch->tally = NULL;
}

static bool kill_cgroup(struct watch *watch, pid_t spared)
{
	struct error ignored;

	return watch->cgroup && cgroup_present(watch->cgroup) &&
	       cgroup_signal(watch->cgroup, SIGKILL, spared, &ignored) == 0;
}

void watch_kill(struct watch *watch, enum reason cause)
{
	tally_note_cause(watch->tally, cause);
	if (watch->cgroup && !watch->is_exec)
		cgroup_lift_cpu_quota(watch->cgroup);
	/* The init is spared at first, as its exit code is all that an engine learns. */
	if (watch->has_init && kill_cgroup(watch, watch->pid))
		process_ends_within(watch->pidfd, INIT_PATIENCE_MS);
	process_signal(watch->pidfd, SIGKILL);
	kill_cgroup(watch, 0);
}

/* Without a PID namespace, the end of the first process is not the end of the rest. */
void watch_kill_leftovers(struct watch *watch)
{
	if (watch->tally->cause != REASON_EXITED || watch_has_deadline(watch))
		kill_cgroup(watch, 0);
}

static bool tmpfs_is_full(int fd)
{
	struct statfs space;

	return fd >= 0 && fstatfs(fd, &space) == 0 && space.f_type == TMPFS_MAGIC &&
	       ((space.f_blocks > 0 && space.f_bavail == 0) || (space.f_files > 0 && space.f_ffree == 0));
}

static struct opt_u64 growth(struct opt_u64 before, struct opt_u64 after)
{
	return (struct opt_u64){ before.set && after.set,
				 before.set && after.set ? after.value - before.value : 0 };
}

static void observe_shared_limits(struct watch *watch, struct cgroup_usage *usage)
{
	struct cgroup_usage now;

	cgroup_usage(watch->outer, &now);
	usage->oom_kills = growth(watch->outer_at_start.oom_kills, now.oom_kills);
	usage->refused_forks = growth(watch->outer_at_start.refused_forks, now.refused_forks);
}

static void observe(struct watch *watch, int status, struct report *report)
{
	uint64_t started = watch->tally->started_ns;
	uint64_t ended = watch->ended_ns ? watch->ended_ns : clock_ns(CLOCK_MONOTONIC);

	/* An init that left no status did not end by itself. */
	report->status = watch->tally->status >= 0 ? watch->tally->status : status;
	report->init_died = watch->has_init && watch->tally->status < 0;
	if (report->status < 0 && watch->has_init)
		report->status = SIGKILL;
	if (started > 0 && started <= ended && watch->pidfd >= 0)
		report->wall_ns = (struct opt_u64){ true, ended - started };
	if (watch->cgroup && watch->tally->created) {
		cgroup_usage(watch->cgroup, &report->usage);
		net_guard_denials(watch->arena, cgroup_unified_fd(watch->cgroup), watch->netns,
				  &report->network);
	}
	if (watch->outer && watch->tally->created)
		observe_shared_limits(watch, &report->usage);
	report->workspace_full = tmpfs_is_full(watch->workspace);
	report->tmp_full = tmpfs_is_full(watch->tmp);
}

static const char *explain(struct watch *watch, const struct report *report)
{
	struct arena *arena = watch->arena;
	const struct bounds *bounds = &watch->bounds;

	switch (report->verdict.reason) {
	case REASON_TIMEOUT:
		return arena_printf(arena, "timeout: ended after %s",
				    format_duration(bounds->timeout_ns.value).text);
	case REASON_CPU_TIME:
		return arena_printf(arena, "cpu-time: ended after using %s of CPU time",
				    format_duration(bounds->cpu_time_ns.value).text);
	case REASON_OUTPUT:
		return arena_printf(arena, "output: ended after writing more than %s",
				    format_size(bounds->output_bytes.value).text);
	case REASON_MEMORY:
		return "memory: killed by the kernel at the memory limit";
	case REASON_KILLED:
		return watch->tally->cause == REASON_KILLED
			       ? "killed: the process that kept the deadline has died"
			       : "killed: ended by a signal from outside the sandbox";
	default:
		return "";
	}
}

static int publish(struct watch *watch, const struct report *report, struct error *err)
{
	struct bytes text = report_text(watch->arena, report);

	/* The run is over whatever happens here, and each other copy is still worth having. */
	if (watch->store && store_put(watch->arena, watch->store, watch->id, &text, err) < 0)
		log_warning("the report is not stored: %s", err->message);

	int result = audit_end(watch->arena, watch->audit_log, report, watch->is_exec, err);
	if (watch->report_fd >= 0 && write_all(watch->report_fd, text.data, text.length) < 0)
		return FAIL_ERRNO(err, "--report");
	return result;
}

int watch_conclude(struct watch *watch, int status, const char *setup_error, struct verdict *verdict,
		   struct error *err)
{
	struct report report = {
		.id = watch->id, .policy = watch->policy, .tally = watch->tally, .error = setup_error
	};
	int result = 0;

	observe(watch, status, &report);
	report_judge(&report);
	*verdict = report.verdict;
	snprintf(verdict->explanation, sizeof(verdict->explanation), "%s", explain(watch, &report));

	watch_kill_leftovers(watch);
	if (watch->is_exec && watch->cgroup)
		result = cgroup_destroy(watch->cgroup, err);
	if (!watch->tally->concluded && publish(watch, &report, err) < 0)
		result = -1;
	watch->tally->concluded = true;
	let_go(watch);
	if (watch->tally_fd >= 0)
		flock(watch->tally_fd, LOCK_UN);
	return result;
}
