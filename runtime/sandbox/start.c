/* Lets a program run: in the session that set it up, or later, by a command of its own. */
#include "runtime/sandbox/internal.h"
#include "runtime/supervisor/report.h"

#include <poll.h>

static const char *const refusals[] = {
	[STATUS_CREATING] = "cannot start a container that is still being created",
	[STATUS_RUNNING] = "cannot start an already running container",
	[STATUS_PAUSED] = "cannot start a container in the paused state",
	[STATUS_STOPPED] = "cannot start a container that has stopped",
};

static int check_process(const struct spec *spec, struct error *err)
{
	return spec->process ? 0 : FAIL(err, "process: the config has none, so there is nothing to start");
}

/* The deadlines count from here. */
static int note_start(const struct container *container, struct tally *tally, bool is_exec, struct error *err)
{
	if (!tally)
		return 0;
	if (audit_start(container->arena, container->record.audit_log, container->id,
			container->record.policy, is_exec, err) < 0)
		return -1;
	tally->started_ns = clock_ns(CLOCK_MONOTONIC);
	return 0;
}

/* They may call sbx on this container. */
static int run_poststart_hooks(struct container *container, struct error *err)
{
	state_unlock(container);
	return hooks_run(container, container->spec, HOOK_POSTSTART, container->record.first.pid, -1, err);
}

static int release(struct session *session, struct error *err)
{
	const struct backend *backend = backend_of(session->container);
	bool is_exec = session->intent.is_exec;

	if ((!is_exec && (check_process(session->intent.spec, err) < 0 ||
			  notify_listen(session->container, &session->notify, err) < 0)) ||
	    (session->launch.foreground && foreground_catch_signals(session, err) < 0) ||
	    note_start(session->container, session->tally, is_exec, err) < 0 ||
	    backend->release(&session->tether, err) < 0)
		return -1;
	supervision_restore_signals();
	/* A hook may hang before the program is executed. */
	if (session->launch.foreground && !foreground_await(session, session->tether.ready, POLLIN))
		return FAIL(err, "interrupted before the program was executed");
	return backend->confirm(&session->tether, err);
}

static int follow_start(struct session *session, struct error *err)
{
	session->started = true;
	if (session->intent.is_exec)
		return 0;
	if (run_poststart_hooks(session->container, err) < 0)
		return -1;
	if (!session->launch.foreground)
		notify_await(session->container, &session->notify);
	return 0;
}

static STEPS(struct session) session_steps[] = {
	{ "start", release },
	{ "poststart", follow_start },
};

int session_start(struct session *session, struct error *err)
{
	return STEPS_RUN(session_steps, session, err);
}

static int start_created(struct container *container, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct tally *tally = container_tally(container, &fd, err);
	int result = !tally && err->code != ENOENT ? -1 : note_start(container, tally, false, err);

	if (result == 0)
		result = backend_of(container)->start(container, err);
	if (result < 0 && tally)
		tally->sound = false;
	tally_unmap(tally);
	return result;
}

static STEPS(struct container) container_steps[] = {
	{ "start", start_created },
	{ "poststart", run_poststart_hooks },
};

int container_start(struct container *container, struct error *err)
{
	AUTO_CLOSE int notify = -1;
	enum status status;
	struct error late;
	struct spec *spec;

	/* These refusals leave the container as it was. */
	if (state_lock(container, err) < 0 || container_status(container, &status, err) < 0)
		return -1;
	if (status != STATUS_CREATED)
		return FAIL(err, "%s", refusals[status]);
	if (container_spec(container, &spec, err) < 0 || check_process(spec, err) < 0 ||
	    notify_listen(container, &notify, err) < 0)
		return -1;
	if (STEPS_RUN(container_steps, container, err) == 0) {
		notify_await(container, &notify);
		return 0;
	}
	/* The specification has a failed start end as a delete does. */
	if (container_delete(container, true, &late) < 0)
		log_warning("container %s is not cleaned up: %s", container->id, late.message);
	return -1;
}
