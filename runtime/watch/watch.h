/* One run, as seen from outside the container: its bounds are kept here, and its report is made here. */
#pragma once

#include "cgroup/cgroup.h"
#include "runtime/base/bounds.h"
#include "runtime/watch/tally.h"

/* A descriptor that is absent is -1. */
struct watch {
	struct arena *arena;
	const char *id, *policy;
	struct bounds bounds;

	struct tally *tally; /* NULL for a run that nobody watches */
	int tally_fd;        /* locked by whoever is going to conclude */

	pid_t pid; /* the init, or the workload where there is none */
	int pidfd;
	bool has_init;
	uint64_t ended_ns; /* when this process saw it end, or 0. The conclusion may come much later */
	struct cgroup *cgroup;
	bool is_exec; /* the cgroup is this run's alone, and ends with it */

	/* An exec shares its container's limits, so what they did meanwhile counts as its own. */
	struct cgroup *outer;
	struct cgroup_usage outer_at_start;

	/* Held so that they can still be asked once the container has gone. */
	int workspace, tmp, netns;

	int output_relay; /* a pidfd of the process that counts the output, where that is not the caller */

	/* Where the report goes. */
	int report_fd;
	const char *store, *audit_log;
};

struct watch watch_blank(struct arena *arena, const char *id);
void watch_close(struct watch *watch);
/* Before a fork that keeps none of their descriptors. They are reopened when needed. */
void watch_close_cgroups(struct watch *watch);
bool watch_has_deadline(const struct watch *watch);

/* Ends the run at once, with all that it started. */
void watch_kill(struct watch *watch, enum reason cause);
/* Once the first process has ended: ends the rest, if sbx ended the run or it has a deadline. */
void watch_kill_leftovers(struct watch *watch);

/*
 * Once the run has ended: judges it and, unless that is done already, writes the report.
 * status is the first process's wait status, or -1. setup_error may be NULL.
 */
MUST_CHECK int watch_conclude(struct watch *watch, int status, const char *setup_error,
			      struct verdict *verdict, struct error *err);

/*
 * Forks the watcher, which keeps the deadlines and holds lifeline open while it does.
 * With a caller (a pidfd, else -1), it leaves concluding to that, and ends the run if that dies.
 */
MUST_CHECK pid_t watcher_start(struct watch *watch, int lifeline, int caller, struct error *err);
