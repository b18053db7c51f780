#include "runtime/plan/namespaces.h"

#include <linux/sched.h>

static const int flags[NS_TYPES] = {
	[NS_USER] = CLONE_NEWUSER,     [NS_MOUNT] = CLONE_NEWNS,  [NS_PID] = CLONE_NEWPID,
	[NS_NET] = CLONE_NEWNET,       [NS_IPC] = CLONE_NEWIPC,   [NS_UTS] = CLONE_NEWUTS,
	[NS_CGROUP] = CLONE_NEWCGROUP, [NS_TIME] = CLONE_NEWTIME,
};

int namespace_flag(enum namespace_type type)
{
	return flags[type];
}

bool namespace_is_new(const struct spec *spec, enum namespace_type type)
{
	return spec->namespaces[type].present && !spec->namespaces[type].path;
}

struct namespace_plan plan_namespaces(const struct spec *spec)
{
	struct namespace_plan plan = {
		.has_user = spec->namespaces[NS_USER].present,
		.shifts_time =
			namespace_is_new(spec, NS_TIME) && (spec->monotonic_offset || spec->boottime_offset),
	};
	int made = 0;

	for (enum namespace_type type = 0; type < NS_TYPES; type++) {
		plan.joins = plan.joins || spec->namespaces[type].path;
		if (namespace_is_new(spec, type))
			made |= flags[type];
	}
	if (plan.shifts_time)
		made &= ~CLONE_NEWTIME;

	plan.at_clone = made & (CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWTIME);
	/*
	 * A cgroup namespace is rooted where its maker is. mqueue and the network's files belong to a mapped
	 * root.
	 */
	plan.after_go = made & (CLONE_NEWCGROUP | (plan.has_user ? CLONE_NEWNET | CLONE_NEWIPC : 0));
	plan.before_go = made & ~plan.at_clone & ~plan.after_go;
	return plan;
}
