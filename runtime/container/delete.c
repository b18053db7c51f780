/* The one teardown. Every step can be repeated, and the state goes last, so a crash here loses nothing. */
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/container/job.h"
#include "runtime/linux/rdt.h"
#include "runtime/linux/rootfs.h"

#include <fcntl.h>
#include <signal.h>

#define DEATH_PATIENCE_MS 5000
#define CONCLUSION_PATIENCE_SECONDS 5

/* The process that created the container and has reaped it knows that there is nothing to kill. */
static bool known_to_have_ended(const struct container *container)
{
	return container->creation && container->creation->child == 0;
}

static int kill_processes(struct job *job, struct error *err)
{
	struct container *container = job->container;
	int first = known_to_have_ended(container) ? -1 : container_first_pidfd(container, err);
	struct cgroup *cgroup;

	if (container_cgroup(container, &cgroup, err) < 0) {
		/* Nothing could ever mend that, and the ID must not stay taken. */
		if (err->code != 0)
			return -1;
		log_warning("%s", err->message);
		cgroup = NULL;
	}
	job->watch.cgroup = cgroup;
	if (known_to_have_ended(container) ||
	    (first < 0 && container->record.stage != RECORD_NONE && err->code == ESRCH))
		return 0;

	container_note_signal(container, SIGKILL);
	if (first >= 0)
		process_signal(first, SIGKILL);
	if (cgroup && cgroup_present(cgroup)) {
		/* Destroying the cgroup tries again, and has the last word. */
		if (cgroup_signal(cgroup, SIGKILL, 0, err) == 0)
			process_ends_within(first, DEATH_PATIENCE_MS);
	} else if (!process_ends_within(first, DEATH_PATIENCE_MS)) {
		return FAIL(err, "the container's process %d does not end", container->record.first.pid);
	}
	return 0;
}

/* A watcher, or an sbx in the foreground, normally has. The cgroup's counters are about to go. */
static int conclude(struct job *job, struct error *err)
{
	struct container *container = job->container;
	const struct record *record = &container->record;
	struct watch *watch = container->creation ? &container->creation->watch : &job->watch;
	struct verdict verdict;

	if (!container->creation && record->stage != RECORD_NONE &&
	    tally_open(container->dir, &watch->tally, &watch->tally_fd, err) == 0) {
		tally_await_conclusion(watch->tally_fd, CONCLUSION_PATIENCE_SECONDS);
		watch->policy = record->policy;
		watch->has_init = record->workload.pid != record->first.pid;
		watch->store = record->stores_report ? runtime_report_store(job->arena) : NULL;
		watch->audit_log = record->audit_log;
	}
	if (container->creation)
		process_dismiss(&container->creation->watcher);
	if (watch->tally && !watch->tally->concluded && watch_conclude(watch, -1, NULL, &verdict, err) < 0)
		log_warning("%s", err->message);
	return 0;
}

static int destroy_cgroup(struct job *job, struct error *err)
{
	if (job->watch.cgroup && cgroup_destroy(job->watch.cgroup, err) < 0)
		return -1;
	if (job->container->creation)
		process_dismiss(&job->container->creation->child);
	return 0;
}

/* A create that failed early, or damaged state, leaves no config. Then no hook ran, or none can be known. */
static int recall_config(struct job *job, struct error *err)
{
	struct container *container = job->container;

	job->spec = container->creation ? container->creation->spec : NULL;
	if (!container->creation && container_spec(container, &job->spec, err) < 0 && err->code != 0 &&
	    err->code != ENOENT)
		return -1;
	return 0;
}

static int remove_rdt(struct job *job, struct error *err)
{
	return job->spec && !job->spec->intel_rdt ? 0 : rdt_destroy(job->container->dir, err);
}

static int detach_mounts(struct job *job, struct error *err)
{
	if (!job->spec || !rootfs_is_chroot(job->spec))
		return 0;

	AUTO_CLOSE int record = openat(job->container->dir, MOUNTS_FILE, O_RDONLY | O_CLOEXEC);
	if (record < 0)
		return errno == ENOENT ? 0 : FAIL_ERRNO(err, "open " MOUNTS_FILE);
	return rootfs_detach(job->spec, record, err);
}

static int run_poststop_hooks(struct job *job, struct error *err)
{
	return job->container->spec ? hooks_run(job->container, HOOK_POSTSTOP, 0, -1, err) : 0;
}

static int remove_state(struct job *job, struct error *err)
{
	return state_remove(job->container, err);
}

static const struct step teardown_steps[] = {
	{ "kill", kill_processes },          { "conclude", conclude },
	{ "remove-cgroup", destroy_cgroup }, { "recall-config", recall_config },
	{ "remove-rdt", remove_rdt },        { "unmount", detach_mounts },
	{ "poststop", run_poststop_hooks },  { "remove-state", remove_state },
};

int container_tear_down(struct container *container, struct error *err)
{
	struct job *job = job_begin(container);
	int result = STEPS_RUN(teardown_steps, job, err);

	job_end(job);
	return result;
}

static int check_deletable(struct container *container, struct error *err)
{
	enum status status = container_status(container);

	/* The specification would refuse a created one too, but containerd counts on this. */
	if (status != STATUS_STOPPED && status != STATUS_CREATED)
		return FAIL(err, "cannot delete container %s that is not stopped: %s", container->id,
			    status_name(status));
	return 0;
}

int container_delete(struct container *container, bool force, struct error *err)
{
	if (container->gone)
		return 0;
	if (!force && check_deletable(container, err) < 0)
		return -1;
	/* A create or a start that hangs in a hook holds the lock until its container dies. */
	if (force && !container->creation && state_locked_by_another(container) &&
	    container_kill(container, SIGKILL, false, err) < 0)
		log_debug("%s", err->message);

	if (state_lock(container, err) < 0) {
		container->gone = err->code == ENOENT;
		return container->gone && force ? 0 : -1;
	}
	/* Both may have changed during the wait for the lock. */
	if (container->record.stage != RECORD_COMPLETE && !container->creation &&
	    record_read(container, err) < 0)
		return -1;
	if (!force && check_deletable(container, err) < 0)
		return -1;
	return container_tear_down(container, err);
}
