/* Acting on a live container: signals, the freezer and new limits. */
#include "runtime/base/fd.h"
#include "runtime/container/internal.h"
#include "runtime/plan/route.h"

#include <signal.h>

void container_note_signal(struct container *container, int signal)
{
	AUTO_CLOSE int fd = -1;
	struct tally *tally;
	struct error none;

	if (tally_open(container->dir, &tally, &fd, &none) == 0) {
		tally_note_signal(tally, signal);
		tally_unmap(tally);
	}
}

static int signal_process(int pidfd, int signal, struct error *err)
{
	if (process_signal(pidfd, signal) < 0)
		return errno == ESRCH ? FAIL(err, "container not running")
				      : FAIL_ERRNO(err, "send signal %d", signal);
	return 0;
}

/* On v1, frozen processes must thaw to die. Without a PID namespace, the rest would outlive the first. */
static bool kill_needs_cgroup(struct container *container, struct cgroup *cgroup)
{
	struct error unsaved;
	struct spec *spec;

	return cgroup_frozen(cgroup) ||
	       (container_spec(container, &spec, &unsaved) == 0 && !namespace_is_new(spec, NS_PID));
}

/* Takes no lock: hooks may call it, and it must get through to a create that hangs. */
int container_kill(struct container *container, int signal, bool all, struct error *err)
{
	const struct record *record = &container->record;
	bool has_init = record->workload.pid != record->first.pid;
	int first = container_first_pidfd(container, err);
	struct cgroup *cgroup;

	if ((first < 0 && (!all || err->code != ESRCH)) || container_cgroup(container, &cgroup, err) < 0)
		return -1;
	if (first >= 0)
		container_note_signal(container, signal);

	/* The init would forward its own copy, and the workload get two. */
	if (cgroup_present(cgroup) && (all || (signal == SIGKILL && kill_needs_cgroup(container, cgroup))))
		return cgroup_signal(cgroup, signal, has_init && signal != SIGKILL ? record->first.pid : 0,
				     err);
	if (first < 0)
		return 0;
	if (!has_init || signal != SIGSTOP)
		return signal_process(first, signal, err);

	/* The one signal that the init can neither forward nor pass on by dying. */
	AUTO_CLOSE int workload = process_reopen(&record->workload, err);
	return workload < 0 ? -1 : signal_process(workload, signal, err);
}

static int lock_live(struct container *container, enum status *status, struct cgroup **cgroup,
		     struct error *err)
{
	if (state_lock(container, err) < 0)
		return -1;
	*status = container_status(container);
	if (*status == STATUS_STOPPED)
		return FAIL(err, "container not running");
	return container_cgroup(container, cgroup, err);
}

int container_pause(struct container *container, bool paused, struct error *err)
{
	struct cgroup *cgroup;
	enum status status;

	if (lock_live(container, &status, &cgroup, err) < 0)
		return -1;
	if (paused == (status == STATUS_PAUSED))
		return FAIL(err, "%s",
			    paused ? "container not running: it is paused already" : "container not paused");
	return cgroup_freeze(cgroup, paused, err);
}

int container_update(struct container *container, struct cgroup_limits *limits, struct error *err)
{
	struct cgroup *cgroup;
	struct policy *policy;
	struct spec *spec;
	enum status status;

	if (lock_live(container, &status, &cgroup, err) < 0 || container_spec(container, &spec, err) < 0 ||
	    container_policy(container, &policy, err) < 0 ||
	    policy_apply_update(container->arena, policy, spec, limits, err) < 0 ||
	    cgroup_update(cgroup, limits, err) < 0)
		return -1;
	return protections_note_update(container, limits, err);
}
