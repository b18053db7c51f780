#include "cgroup/kill.h"
#include "cgroup/names.h"
#include "cgroup/systemd/scope.h"
#include "cgroup/tree.h"
#include "runtime/base/fd.h"

#include <fcntl.h>
#include <unistd.h>

static bool removed(int parent, const char *name)
{
	return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

static int remove_child(int parent, const char *name, void *context, struct error *err)
{
	(void)context;
	return removed(parent, name) || errno == EBUSY ? 0 : FAIL_ERRNO(err, "rmdir %s", name);
}

/* Most cgroups are empty by now, so the rmdir goes first. An exec may still slip in, hence the loop. */
static int remove_own(struct cgroup *cgroup, struct hierarchy *hierarchy, const char *location,
		      struct error *err)
{
	uint64_t deadline = tree_deadline();

	while (!removed(cgroup->mount, location)) {
		if (errno != EBUSY || tree_time_left(deadline) == 0)
			return FAIL_ERRNO(err, "rmdir");
		if (kill_and_await(cgroup, hierarchy, err) < 0 ||
		    tree_walk(hierarchy->dir, remove_child, NULL, err) < 0)
			return -1;
	}
	close_fd(&hierarchy->dir);
	return 0;
}

struct findings {
	bool own, foreign; /* whether any directory so far bore this container's claim, or another's */
};

static int remove_from(struct cgroup *cgroup, struct hierarchy *hierarchy, struct findings *found,
		       struct error *err)
{
	const char *location = hierarchy_locate(cgroup, hierarchy, hierarchy->path, NULL);

	if (hierarchy_open(cgroup, hierarchy, err) >= 0) {
		found->own = true;
		return remove_own(cgroup, hierarchy, location, err);
	}
	if (!hierarchy_is_lost(err))
		return -1;
	found->foreign |= err->code == EEXIST;
	/*
	 * A creation was cut short between the mkdir and the claim. The kernel refuses this if it is in use.
	 */
	if (err->code == ENODATA && !found->foreign && !cgroup->is_new)
		removed(cgroup->mount, location);
	return 0;
}

int cgroup_destroy(struct cgroup *cgroup, struct error *err)
{
	struct findings found = { 0 };

	EACH(hierarchy, cgroup->hierarchies)
		if (!hierarchy->borrowed && remove_from(cgroup, hierarchy, &found, err) < 0)
			return FAIL_WITHIN(err, "remove the cgroup %s",
					   hierarchy_host_path(cgroup, hierarchy));
	if (!cgroup->nested || found.foreign)
		return 0;

	/* A scope with no claimed leaf may be another's. If it is ours it is empty, and systemd drops it. */
	if (cgroup->unit && !found.own)
		return 0;
	if (cgroup->unit)
		scope_stop(cgroup);
	EACH(hierarchy, cgroup->hierarchies) {
		const char *parent = cgroup_path_parent(cgroup->arena, hierarchy->path);

		removed(cgroup->mount, hierarchy_locate(cgroup, hierarchy, parent, NULL));
	}
	return 0;
}

bool cgroup_remove_if_empty(struct cgroup *child)
{
	struct error ignored;

	if (cgroup_mount_fd(child, &ignored) < 0)
		return false;
	EACH(hierarchy, child->hierarchies) {
		const char *location = hierarchy_locate(child, hierarchy, hierarchy->path, NULL);

		if (!hierarchy->borrowed && !removed(child->mount, location) &&
		    (hierarchy_open(child, hierarchy, &ignored) < 0 ||
		     tree_walk(hierarchy->dir, remove_child, NULL, &ignored) < 0 ||
		     !removed(child->mount, location)))
			return false;
	}
	return true;
}
