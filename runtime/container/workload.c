/* The child's last steps, inside the container: from a privileged process to the workload. */
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"
#include "runtime/linux/attributes.h"
#include "runtime/linux/landlock.h"
#include "runtime/linux/program.h"
#include "runtime/linux/streams.h"
#include "runtime/plan/environment.h"
#include "runtime/spec/customary.h"
#include "runtime/watch/init.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_UMASK 0022

int step_label(struct job *job, struct error *err)
{
	int result = lsm_label_next_exec(job->arena, job->fd[FD_PROCFS], &job->labels, err);

	close_fd(&job->fd[FD_PROCFS]);
	return result;
}

static int renew_keyring(struct job *job, struct error *err)
{
	return job->container->record.no_new_keyring ? 0 : keyring_renew(err);
}

static int forbid_new_privileges(struct job *job, struct error *err)
{
	if (job->process->no_new_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return FAIL_ERRNO(err, "process.noNewPrivileges");
	return 0;
}

/* After the credentials, since a change of user clears the signal. */
static int die_with_parent(bool wanted, struct error *err)
{
	return wanted && prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ? FAIL_ERRNO(err, "set the parent-death signal")
							      : 0;
}

static int become_init(struct job *job, struct init *init, struct error *err)
{
	int keep[] = { job->fd[FD_CHILD_CHANNEL], init->inbox, init->lifeline };

	process_conceal("sbx-init");
	if (setsid() < 0 || close_others(STDIN_FILENO, keep, ARRAY_LEN(keep)) < 0)
		return FAIL_ERRNO(err, "detach from the caller");
	if (credentials_assume_beside(&job->credentials, err) < 0 ||
	    die_with_parent(job->launch.foreground, err) < 0)
		return -1;
	/* In a PID namespace that it shares, orphans come to the init only if it asks for them. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0)
		return FAIL_ERRNO(err, "prctl");
	if (init_prepare(init, err) < 0 ||
	    channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_INIT_READY, -1, err) < 0)
		return -1;
	close_fd(&job->fd[FD_CHILD_CHANNEL]);
	init_run(init);
}

/* This process stays behind as the init, and a child goes on as the workload. */
static int fork_from_init(struct job *job, struct error *err)
{
	struct init init = {
		.tally = job->watch.tally,
		.filter = &job->filter,
		.inbox = job->fd[FD_INBOX],
		.lifeline = job->fd[FD_INIT_LIFELINE],
	};
	sigset_t all;

	if (job->watch.has_init) {
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, NULL);
		init.workload = fork();
		if (init.workload < 0)
			return FAIL_ERRNO(
				err,
				"start the workload beside the init, which counts towards the pids limit");
		if (init.workload > 0)
			return become_init(job, &init, err);
	}
	tally_unmap(job->watch.tally);
	return 0;
}

/* Always a new session: the caller's terminal must never be the workload's controlling one. */
static int take_streams(struct job *job, struct error *err)
{
	int pty = job->fd[FD_PTY], out = job->fd[FD_OUT], errors = job->fd[FD_ERR];

	if (setsid() < 0)
		return FAIL_ERRNO(err, "setsid");
	if (pty >= 0)
		return terminal_control(pty, err) < 0 ? -1 : streams_take((int[]){ pty, pty, pty }, err);
	if (out >= 0 && streams_take((int[]){ STDIN_FILENO, out, errors >= 0 ? errors : out }, err) < 0)
		return -1;
	return streams_swap_null(err);
}

static int complete_environment(struct job *job, struct error *err)
{
	(void)err;
	if (text_empty(environment_get(&job->env, "HOME")))
		environment_set(job->arena, &job->env, "HOME", home_find(job->arena, job->process->user.uid));
	if (job->launch.listen_fds > 0)
		environment_set(job->arena, &job->env, "LISTEN_PID",
				arena_printf(job->arena, "%d", getpid()));
	/* From here on, not even a hook sees the caller's environment. */
	environ = (char **)job->env.at;
	return 0;
}

static int confine_writes(struct job *job, struct error *err)
{
	/*
	 * A harness starts a server with one exec and stops it with the next. That needs no scope where the
	 * namespaces hold nothing but this container, and every init is sure to have a user of its own.
	 */
	bool contained = namespace_is_new(job->spec, NS_PID) && namespace_is_new(job->spec, NS_NET) &&
			 !job->spec->namespaces[NS_USER].present && !job->container->runtime.rootless;

	return job->confinement.landlock
		       ? landlock_confine(job->arena, job->spec, !(job->is_exec && contained), err)
		       : 0;
}

static int set_attributes(struct job *job, struct error *err)
{
	const struct opt_u32 *mask = &job->process->user.umask;

	umask(mask->set ? mask->value : DEFAULT_UMASK);
	return attributes_place(job->spec, err) < 0 ? -1 : rlimits_set(job->process, false, err);
}

static int become_user(struct job *job, struct error *err)
{
	bool needs_admin = job->filter.length > 0 && !job->process->no_new_privileges;
	/* The directory may be open to only one of root and the user, so both try. */
	bool entered = cwd_enter(job->process->cwd, err) == 0;

	if (credentials_assume(&job->credentials, needs_admin ? &job->final_capabilities : NULL, err) < 0)
		return -1;
	if (!entered && cwd_enter(job->process->cwd, err) < 0)
		return -1;
	return die_with_parent(job->launch.foreground || job->watch.has_init, err);
}

/* As the user, and now, so that a missing program fails the create and not the run. */
static int find_program(struct job *job, struct error *err)
{
	const char *search_path = environment_get(&job->env, "PATH");

	if (job->process->args.len == 0)
		return 0;
	return program_find(job->process->args.at[0], search_path ? search_path : CUSTOMARY_SEARCH_PATH,
			    job->program, err);
}

static void exit_for_signal(int signal)
{
	_exit(128 + signal);
}

static int shed_inheritance(struct job *job, struct error *err)
{
	static const int ending[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	int keep[] = { job->fd[FD_CHILD_CHANNEL], job->fd[FD_START_FIFO], job->fd[FD_REPORT_FIFO] };

	signals_reset();
	/* A PID 1 ignores what it does not handle, and a created container must be stoppable. execve undoes
	 * this. */
	for (size_t i = 0; job->fd[FD_START_FIFO] >= 0 && !job->watch.has_init && i < ARRAY_LEN(ending); i++)
		signal(ending[i], exit_for_signal);
	if (descriptors_shed(job->launch.passed_fds, keep, ARRAY_LEN(keep), err) < 0 ||
	    job_set_dumpable(job, err) < 0)
		return -1;
	return rlimits_set(job->process, true, err);
}

/* plan/handoff.c lists every system call from here to execve. */
static int load_filter(struct job *job, struct error *err)
{
	int listener = -1;

	if (job->filter.length > 0 && filter_load(&job->filter, &listener, err) < 0)
		return -1;
	if (job->final_capabilities && credentials_finish(job->final_capabilities, err) < 0)
		return -1;
	return channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_READY, listener, err);
}

static int await_start(struct job *job, struct error *err)
{
	char byte;

	if (channel_expect(job->fd[FD_CHILD_CHANNEL], MESSAGE_COMMIT, err) < 0)
		return -1;
	if (job->fd[FD_START_FIFO] < 0)
		return 0;
	/* The creator is gone by now. Whoever starts the container hears of errors instead. */
	job->fd[FD_CHILD_CHANNEL] = job->fd[FD_REPORT_FIFO];
	return TEMP_FAILURE_RETRY(read(job->fd[FD_START_FIFO], &byte, 1)) == 1
		       ? 0
		       : FAIL_ERRNO(err, "read " START_FIFO);
}

/* These come from the image, so they run as confined as the workload. */
static int run_start_hooks(struct job *job, struct error *err)
{
	if (job->is_exec || job->spec->hooks[HOOK_START_CONTAINER].len == 0)
		return 0;
	return hooks_run(job->container, HOOK_START_CONTAINER, getpid(), -1, err);
}

static int execute(struct job *job, struct error *err)
{
	execve(job->program, (char *const *)job->process->args.at, environ);
	return FAIL_ERRNO(err, "exec: \"%.300s\"%s", job->program,
			  errno == ENOENT ? ": its interpreter or loader" : "");
}

static const struct step workload_steps[] = {
	{ "keyring", renew_keyring },       { "no-new-privs", forbid_new_privileges },
	{ "init", fork_from_init }, /* what follows is the workload's alone */
	{ "streams", take_streams },        { "environment", complete_environment },
	{ "landlock", confine_writes },                                     /* it must know the streams */
	{ "attributes", set_attributes },   { "credentials", become_user }, /* nothing privileged below */
	{ "program", find_program },        { "descriptors", shed_inheritance },
	{ "seccomp", load_filter },         { "await-start", await_start },
	{ "start-hooks", run_start_hooks }, { "execve", execute },
};

int workload_run(struct job *job, struct error *err)
{
	return STEPS_RUN(workload_steps, job, err);
}
