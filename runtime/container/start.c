#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"
#include "runtime/container/notify.h"
#include "runtime/watch/audit.h"

#include <fcntl.h>
#include <unistd.h>

static const char *const refusals[] = {
	[STATUS_CREATING] = "cannot start a container that is still being created",
	[STATUS_RUNNING] = "cannot start an already running container",
	[STATUS_PAUSED] = "cannot start a container in the paused state",
	[STATUS_STOPPED] = "cannot start a container that has stopped",
};

/* The deadlines count from here. */
static int note_start(struct job *job, struct error *err)
{
	const struct container *container = job->container;
	struct watch *watch = &job->watch;

	if (tally_open(container->dir, &watch->tally, &watch->tally_fd, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	watch->tally->started_ns = clock_ns(CLOCK_MONOTONIC);
	return audit_start(job->arena, container->record.audit_log, container->id, container->record.policy,
			   false, err);
}

static int release_through_fifo(struct job *job, struct error *err)
{
	int dir = job->container->dir;
	AUTO_CLOSE int report = openat(dir, REPORT_FIFO, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_CLOSE int start = report < 0 ? -1 : openat(dir, START_FIFO, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	if (start < 0 || fcntl(report, F_SETFL, 0) < 0)
		return FAIL_ERRNO(err, "reach the container's process");
	if (note_start(job, err) < 0)
		return -1;
	if (write_all(start, "", 1) < 0 || unlinkat(dir, START_FIFO, 0) < 0)
		return FAIL_ERRNO(err, "write to " START_FIFO);
	/* The child's end is close-on-exec. */
	return channel_expect(report, MESSAGE_CLOSED, err);
}

static int release(struct job *job, struct error *err)
{
	if (notify_listen(job, err) < 0)
		return -1;
	return job->create.starts_now ? job_release(job, err) : release_through_fifo(job, err);
}

static int run_poststart_hooks(struct job *job, struct error *err)
{
	struct container *container = job->container;

	/* They may call sbx on this container. */
	state_unlock(container);
	return hooks_run(container, HOOK_POSTSTART, container->record.first.pid, -1, err);
}

static int await_readiness(struct job *job, struct error *err)
{
	(void)err;
	if (!job->launch.foreground)
		notify_await(job);
	return 0;
}

static const struct step start_steps[] = {
	{ "start", release },
	{ "poststart", run_poststart_hooks },
	{ "notify", await_readiness },
};

/* These refusals leave the container as it was. */
static int check_startable(struct container *container, struct error *err)
{
	struct spec *spec;

	if (!container->creation) {
		if (state_lock(container, err) < 0)
			return -1;

		enum status status = container_status(container);
		if (status != STATUS_CREATED)
			return FAIL(err, "%s", refusals[status]);
	}
	if (container_spec(container, &spec, err) < 0)
		return -1;
	return spec->process ? 0 : FAIL(err, "process: the config has none, so there is nothing to start");
}

/* The specification has a failed start end as a delete does. */
static void undo(struct job *job, struct error *cause)
{
	struct container *container = job->container;
	bool never_ran = !text_equal(cause->step, "poststart");
	struct error late;

	if (never_ran && container->creation)
		job_abandon(job, cause);
	else if (never_ran && job->watch.tally)
		job->watch.tally->created = false;
	if (container_delete(container, true, &late) < 0)
		log_warning("container %s is not cleaned up: %s", container->id, late.message);
}

int container_start(struct container *container, struct error *err)
{
	if (check_startable(container, err) < 0)
		return -1;

	struct job *job = container->creation ? container->creation : job_begin(container);
	int result = STEPS_RUN(start_steps, job, err);

	if (result < 0)
		undo(job, err);
	if (job != container->creation)
		job_end(job);
	return result;
}
