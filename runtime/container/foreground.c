/* Letting a ready child go, waiting for it, and giving up on it. */
#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"
#include "runtime/container/notify.h"
#include "runtime/watch/audit.h"
#include "runtime/watch/relay.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int job_release(struct job *job, struct error *err)
{
	struct watch *watch = &job->watch;

	if (job->launch.foreground && (job->fd[FD_SIGNALS] = relay_catch_signals(err)) < 0)
		return -1;
	if (audit_start(job->arena, watch->audit_log, watch->id, watch->policy, job->is_exec, err) < 0)
		return -1;
	if (job->watched) {
		watch->tally->created = true;
		watch->tally->started_ns = clock_ns(CLOCK_MONOTONIC);
	}
	if (channel_send(job->fd[FD_CHANNEL], MESSAGE_COMMIT, -1, err) < 0)
		return -1;
	/* The child's end is close-on-exec. A hook may hang before that. */
	if (!relay_await(job->fd[FD_CHANNEL], POLLIN))
		return FAIL(err, "interrupted before the program was executed");
	return channel_expect(job->fd[FD_CHANNEL], MESSAGE_CLOSED, err);
}

int job_wait(struct job *job, struct verdict *verdict, struct error *err)
{
	struct relay relay = {
		.watch = &job->watch,
		.signals = job->fd[FD_SIGNALS],
		.terminal = take_fd(&job->fd[FD_TERMINAL]),
		.out = take_fd(&job->fd[FD_RELAYED_OUT]),
		.err = take_fd(&job->fd[FD_RELAYED_ERR]),
		.extra = job->fd[FD_NOTIFY],
		.serve = notify_forward,
		.context = job,
		.child = job->child,
	};

	relay_run(&relay);

	int status = relay.status;
	job->child = 0;
	if (!job->watched) {
		*verdict = (struct verdict){
			.reason = WIFSIGNALED(status) ? REASON_SIGNALED : REASON_EXITED,
			.exit_code = tally_exit_code(NULL, status),
			.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
		};
		return 0;
	}

	int result = watch_conclude(&job->watch, status, NULL, verdict, err);
	process_dismiss(&job->watcher);
	return result;
}

int container_wait(struct container *container, struct verdict *verdict, struct error *err)
{
	return job_wait(container->creation, verdict, err);
}

void job_abandon(struct job *job, struct error *cause)
{
	struct watch *watch = &job->watch;
	struct verdict verdict;
	struct error late;
	int no_file;

	if (job->fd[FD_CHANNEL] >= 0)
		channel_take_error(job->fd[FD_CHANNEL], cause);
	/* A child that is not known yet ends when it reads end-of-file. */
	close_fd(&job->fd[FD_CHANNEL]);
	process_dismiss(&job->watcher);
	process_dismiss(&job->joiner);
	/* One that is frozen dies only with its cgroup. */
	if (job->child > 0 && kill(job->child, SIGKILL) == 0 && process_ends_within(watch->pidfd, 1000))
		process_dismiss(&job->child);
	if (job->announced && !text_empty(job->launch.pid_file))
		unlink(job->launch.pid_file);

	if (!watch->tally && (watch->report_fd >= 0 || watch->store || job->watched) &&
	    tally_create(-1, &watch->tally, &no_file, &late) < 0)
		return;
	if (!watch->tally)
		return;
	watch->tally->created = false;
	if (watch_conclude(watch, -1, cause->message, &verdict, &late) < 0)
		log_warning("%s", late.message);
}
