#include "cgroup/kill.h"

#include "cgroup/freezer.h"
#include "cgroup/tree.h"
#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#define PIDFDS_AT_ONCE 256
#define RECHECK_MS 100

/* A number may pass to a stranger at any moment. One that is still listed once its pidfd is open has not. */
static int signal_batch(int dir, const pid_t *pids, size_t count, int signal, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	int pidfds[PIDFDS_AT_ONCE], result = 0;
	struct pids members = { 0 };
	struct error gone;

	for (size_t i = 0; i < count; i++) {
		pidfds[i] = process_open(pids[i], &gone);
		if (pidfds[i] < 0 && gone.code != ESRCH && gone.code != EINVAL && gone.code != ENOENT)
			result = FAIL_CODE(err, gone.code, "open process %d", pids[i]);
	}
	if (tree_pids(&scratch, dir, &members, err) < 0)
		result = -1;
	for (size_t i = 0; i < count; i++) {
		if (pidfds[i] >= 0 && pids_contain(&members, pids[i]) &&
		    process_signal(pidfds[i], signal) < 0 && errno != ESRCH)
			result = FAIL_ERRNO(err, "signal process %d", pids[i]);
		close_fd(&pidfds[i]);
	}
	return result;
}

/* A killed process cannot fork, so SIGKILL goes round again for as long as new ones turn up. */
static int signal_each(int dir, int signal, pid_t spared, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct pids listed = { 0 }, fresh;
	uint64_t deadline = tree_deadline();

	do {
		struct pids earlier = listed;

		fresh = (struct pids){ 0 };
		if (tree_pids(&scratch, dir, &listed, err) < 0)
			return -1;
		EACH(pid, listed)
			if (*pid != spared && !pids_contain(&earlier, *pid))
				VEC_PUSH(&scratch, &fresh, *pid);
		for (size_t i = 0; i < fresh.len; i += PIDFDS_AT_ONCE)
			if (signal_batch(dir, fresh.at + i, MIN(fresh.len - i, PIDFDS_AT_ONCE), signal, err) <
			    0)
				return -1;
	} while (signal == SIGKILL && fresh.len > 0 && tree_time_left(deadline) > 0);
	return 0;
}

static int kill_tree(struct cgroup *cgroup, const struct hierarchy *hierarchy, pid_t spared,
		     struct error *err)
{
	struct error second;
	int result;

	if (!hierarchy->options && spared == 0) {
		result = file_put(hierarchy->dir, "cgroup.kill", "1", err);
		/* systemd removes a scope as soon as it is empty. */
		if (result < 0 && faccessat(hierarchy->dir, "cgroup.procs", F_OK, 0) < 0 && errno == ENOENT)
			result = 0;
	} else {
		/* Frozen, nothing can stay ahead by forking and exiting. */
		bool frozen = freezer_request(cgroup, true, &second) == 0;

		result = signal_each(hierarchy->dir, SIGKILL, spared, err);
		if (frozen && freezer_request(cgroup, false, &second) < 0 && result == 0)
			result = FAIL(err, "thaw the container: %s", second.message);
	}
	freezer_release_killed(cgroup);
	return result;
}

/*
 * Waits on the processes themselves: v1 has no event for an empty cgroup, and v2 holds its own back for 10
 * ms.
 */
static int kill_until_none_listed(struct cgroup *cgroup, const struct hierarchy *hierarchy, struct error *err)
{
	for (uint64_t deadline = tree_deadline(); tree_time_left(deadline) > 0;) {
		AUTO_ARENA struct arena scratch = { 0 };
		struct pids left;

		if (tree_pids(&scratch, hierarchy->dir, &left, err) < 0)
			return -1;
		if (left.len == 0)
			return 0;

		/* The wait is bounded because a process leaves the cgroup some time before it ends. */
		AUTO_CLOSE int pidfd = process_open(left.at[left.len - 1], err);
		if (kill_tree(cgroup, hierarchy, 0, err) < 0)
			return -1;
		process_ends_within(pidfd, RECHECK_MS);
	}
	return FAIL_CODE(err, ETIMEDOUT, "waited %d seconds", TREE_PATIENCE_SECONDS);
}

int kill_and_await(struct cgroup *cgroup, const struct hierarchy *hierarchy, struct error *err)
{
	if (hierarchy->options)
		return kill_until_none_listed(cgroup, hierarchy, err);
	/* Processes of another PID namespace, and those that are almost gone, are not listed. */
	if (kill_until_none_listed(cgroup, hierarchy, err) < 0 || kill_tree(cgroup, hierarchy, 0, err) < 0)
		return -1;
	return tree_await(hierarchy->dir, "populated", 0, err);
}

/* Any hierarchy that the container joined lists all its processes. None does once the cgroup has gone. */
static int find_listing(struct cgroup *cgroup, const struct hierarchy **found, struct error *err)
{
	*found = NULL;
	if (!cgroup_present(cgroup))
		return FAIL(err, "the container has no cgroup, so its processes cannot be listed");
	EACH(hierarchy, cgroup->hierarchies) {
		if (!hierarchy->joined || hierarchy->borrowed)
			continue;
		if (hierarchy_open(cgroup, hierarchy, err) < 0)
			return hierarchy_is_lost(err) ? 0 : -1;
		*found = hierarchy;
		break;
	}
	return 0;
}

int cgroup_pids(struct cgroup *cgroup, struct pids *pids, struct error *err)
{
	const struct hierarchy *hierarchy;

	*pids = (struct pids){ 0 };
	if (find_listing(cgroup, &hierarchy, err) < 0)
		return -1;
	return hierarchy ? tree_pids(cgroup->arena, hierarchy->dir, pids, err) : 0;
}

int cgroup_signal(struct cgroup *cgroup, int signal, pid_t spared, struct error *err)
{
	const struct hierarchy *hierarchy;

	if (find_listing(cgroup, &hierarchy, err) < 0)
		return -1;
	if (!hierarchy)
		return 0;
	return signal == SIGKILL ? kill_tree(cgroup, hierarchy, spared, err)
				 : signal_each(hierarchy->dir, signal, spared, err);
}
