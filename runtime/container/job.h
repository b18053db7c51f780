/*
 * One piece of work on a container: a create, an exec or a teardown. Each is a table of steps.
 * The child inherits the job through clone, so nothing is ever serialised for it.
 */
#pragma once

#include "runtime/container/channel.h"
#include "runtime/container/internal.h"
#include "runtime/linux/creds.h"
#include "runtime/linux/lsm.h"
#include "runtime/linux/netns_ahead.h"
#include "runtime/plan/route.h"

#include <limits.h>

enum job_fd {
	/* The parent's. */
	FD_CHANNEL,
	FD_OUTBOX,   /* sends seccomp listeners to the init */
	FD_LIFELINE, /* goes to the watcher */
	FD_TERMINAL, /* a pty's master */
	FD_RELAYED_OUT,
	FD_RELAYED_ERR,
	FD_SIGNALS,
	FD_NOTIFY,
	FD_NETNS, /* one that was made ahead */

	/* The child's. The parent closes its copies after the clone. */
	FD_FIRST_OF_CHILD,
	FD_CHILD_CHANNEL = FD_FIRST_OF_CHILD,
	FD_INBOX,
	FD_INIT_LIFELINE,
	FD_START_FIFO,
	FD_REPORT_FIFO,
	FD_MOUNT_RECORD,
	FD_PROCFS,
	FD_OUT,
	FD_ERR,
	FD_PTY,
	FD_TARGET, /* exec: a pidfd that names the namespaces */
	FD_CHROOT,
	FD_NAMESPACES, /* one for each type */

	FD_COUNT = FD_NAMESPACES + NS_TYPES
};

struct job {
	struct arena *arena;
	struct container *container;
	struct create_request create;
	struct exec_request exec;
	struct launch launch;
	bool is_exec, in_child;

	/* The plan. */
	struct spec *spec;
	struct process_spec *process;
	struct confinement confinement;
	struct route route;
	struct rootfs *rootfs;
	struct filter filter;
	struct credentials credentials;
	struct lsm_labels labels;
	struct strings env;
	int entered;     /* exec: the CLONE_NEW* flags of the namespaces to enter */
	bool watched;    /* the run has a tally, and gets a report */
	bool seals_late; /* the child adopts the sealed copy, which the parent fills meanwhile */
	bool traceable;  /* see job_set_dumpable */

	/* What has been made so far. A pid is a child that is not yet reaped, or 0. */
	int fd[FD_COUNT];
	struct netns_ahead *net_ahead;
	struct watch watch;
	pid_t child, joiner, watcher, janitor;
	pid_t workload; /* not a child, where there is an init */
	bool guarded, init_ready, announced;
	struct trace *trace;

	/* The child's alone. */
	cap_t final_capabilities;
	char program[PATH_MAX];
};

struct step {
	const char *name;
	int (*run)(struct job *job, struct error *err);
};

/* steps.c */
#define STEPS_RUN(table, job, err) steps_run(table, ARRAY_LEN(table), job, err)
MUST_CHECK int steps_run(const struct step *steps, size_t count, struct job *job, struct error *err);
/* Under --debug, the time of each step is logged when the job ends. */
void trace_begin(struct job *job);
void trace_end(struct job *job);

/* job.c */
struct job *job_begin(struct container *container);
/* Closes everything, and dismisses the helpers that last only as long as this process. */
void job_end(struct job *job);
void job_close_fds(struct job *job, enum job_fd first, enum job_fd end);
/* In a new child: lets go of what is the parent's, the lock on the state above all. */
void job_enter_child(struct job *job);
MUST_CHECK int job_set_dumpable(const struct job *job, struct error *err);

/* prepare.c: the parent's steps before the clone that create and exec share. */
int step_check_launch(struct job *job, struct error *err);
int step_open_report(struct job *job, struct error *err);
int step_plan_process(struct job *job, struct error *err);
int step_plan_filter(struct job *job, struct error *err);
int step_make_channels(struct job *job, struct error *err);

/* handover.c: the same after it. */
int step_give_streams(struct job *job, struct error *err);
int step_await_ready(struct job *job, struct error *err);
int step_schedule(struct job *job, struct error *err);
int step_start_watcher(struct job *job, struct error *err);
int step_announce(struct job *job, struct error *err);
MUST_CHECK int job_await(struct job *job, enum message_type type, struct received *received,
			 struct error *err);
/* Waits for the child of the joiner, which becomes the job's child. */
MUST_CHECK int job_await_birth(struct job *job, struct error *err);

/* workload.c: the child's last steps. Returns only on failure. */
int workload_run(struct job *job, struct error *err);
int step_label(struct job *job, struct error *err);

/* create_plan.c */
MUST_CHECK int create_plan(struct job *job, struct error *err);

/* create_state.c */
int step_claim(struct job *job, struct error *err);
int step_save_documents(struct job *job, struct error *err);
int step_save_record(struct job *job, struct error *err);
int step_complete_record(struct job *job, struct error *err);

/* create_guard.c */
int step_compile_devices(struct job *job, struct error *err);
int step_restrict_devices(struct job *job, struct error *err);
int step_guard_cgroup(struct job *job, struct error *err);
int step_guard_network(struct job *job, struct error *err);
int step_run_runtime_hooks(struct job *job, struct error *err);

/* create_child.c */
__attribute__((noreturn)) void create_child_run(struct job *job);
__attribute__((noreturn)) void create_joiner_run(struct job *job);
bool create_pauses_after_mounts(const struct spec *spec);

/* foreground.c */
MUST_CHECK int job_release(struct job *job, struct error *err);
MUST_CHECK int job_wait(struct job *job, struct verdict *verdict, struct error *err);
/* After a failure: ends the job's processes, and reports the run as one that was never set up. */
void job_abandon(struct job *job, struct error *cause);
