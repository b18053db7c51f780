#include "cgroup/freezer.h"

#include "cgroup/tree.h"
#include "runtime/base/file.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define V1_POLL_MICROSECONDS 1000

static int v1_dir(struct cgroup *cgroup)
{
	const struct hierarchy *hierarchy = hierarchy_with(cgroup, CONTROLLER_FREEZER);

	return hierarchy && hierarchy->options && hierarchy->joined ? cgroup_dir(cgroup, CONTROLLER_FREEZER)
								    : -1;
}

static bool v1_state_is(int dir, const char *state)
{
	struct cgroup_text content;

	return cgroup_read(dir, "freezer.state", &content) && text_after(content.text, state);
}

int freezer_request(struct cgroup *cgroup, bool frozen, struct error *err)
{
	if (v1_dir(cgroup) >= 0)
		return file_put(v1_dir(cgroup), "freezer.state", frozen ? "FROZEN" : "THAWED", err);
	if (cgroup_unified_fd(cgroup) >= 0)
		return file_put(cgroup_unified_fd(cgroup), "cgroup.freeze", frozen ? "1" : "0", err);
	return FAIL(err, "the container has no cgroup with a freezer");
}

/* v1 has no event for this, and may miss a process that was forking unless it is asked again. */
static int v1_await_frozen(struct cgroup *cgroup, struct error *err)
{
	uint64_t deadline = tree_deadline();

	while (!v1_state_is(v1_dir(cgroup), "FROZEN")) {
		if (tree_time_left(deadline) == 0)
			return FAIL_CODE(err, ETIMEDOUT, "waited %d seconds", TREE_PATIENCE_SECONDS);
		usleep(V1_POLL_MICROSECONDS);
		if (freezer_request(cgroup, true, err) < 0)
			return -1;
	}
	return 0;
}

int cgroup_freeze(struct cgroup *cgroup, bool frozen, struct error *err)
{
	struct error second;

	if (freezer_request(cgroup, frozen, err) < 0)
		return -1;
	if (!frozen)
		return 0;
	if ((v1_dir(cgroup) >= 0 ? v1_await_frozen(cgroup, err)
				 : tree_await(cgroup_unified_fd(cgroup), "frozen", 1, err)) == 0)
		return 0;
	if (freezer_request(cgroup, false, &second) < 0)
		return FAIL_WITHIN(err, "the container is left partly frozen");
	return FAIL_WITHIN(err, "freeze the container");
}

/* A cgroup that is another's by now, or gone, is not frozen. Any other failure is no answer. */
int cgroup_frozen(struct cgroup *cgroup, struct error *err)
{
	struct hierarchy *v1 = hierarchy_with(cgroup, CONTROLLER_FREEZER);
	bool is_v1 = v1 && v1->options && v1->joined;
	struct hierarchy *freezer = is_v1 ? v1 : hierarchy_with(cgroup, CONTROLLER_NONE);
	struct cgroup_text state;

	if (!freezer || hierarchy_open(cgroup, freezer, err) < 0)
		return !freezer || hierarchy_is_lost(err) ? 0 : -1;
	if (!cgroup_read(freezer->dir, is_v1 ? "freezer.state" : "cgroup.freeze", &state))
		return errno == ENOENT || errno == ENODEV ? 0
							  : FAIL_ERRNO(err, "read the state of the freezer");
	return text_after(state.text, is_v1 ? "FROZEN" : "1") != NULL;
}

void cgroup_release_killed(struct cgroup *parent, struct cgroup *child)
{
	struct error ignored;
	struct pids killed;

	if (v1_dir(parent) < 0 || v1_state_is(v1_dir(parent), "THAWED") ||
	    cgroup_pids(child, &killed, &ignored) < 0)
		return;
	/* Being frozen, none of them can end and leave its number to another. */
	EACH(pid, killed)
		cgroup_write(v1_dir(parent), "../cgroup.procs", arena_printf(child->arena, "%d", *pid));
}

static int thaw(int parent, const char *name, void *context, struct error *err)
{
	char file[NAME_MAX + sizeof("/freezer.state")];

	(void)context;
	(void)err;
	snprintf(file, sizeof(file), "%s/freezer.state", name);
	cgroup_write(parent, file, "THAWED");
	return 0;
}

void freezer_release_killed(struct cgroup *cgroup)
{
	int dir = v1_dir(cgroup);
	struct error err;

	if (dir >= 0 && cgroup_write(dir, "freezer.state", "THAWED") && tree_walk(dir, thaw, NULL, &err) < 0)
		log_warning("thaw the container: %s", err.message);
}
