#include "runtime/plan/route.h"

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

struct route route_plan(const struct spec *spec)
{
	struct route route = {
		.has_user = spec->namespaces[NS_USER].present,
		.shifts_time =
			namespace_is_new(spec, NS_TIME) && (spec->monotonic_offset || spec->boottime_offset),
	};
	int made = 0;

	for (enum namespace_type type = 0; type < NS_TYPES; type++) {
		route.joins = route.joins || spec->namespaces[type].path;
		if (namespace_is_new(spec, type))
			made |= flags[type];
	}
	if (route.shifts_time)
		made &= ~CLONE_NEWTIME;

	/* A namespace belongs to its maker's user namespace, which here must be the caller's own. */
	route.net_ahead = (made & CLONE_NEWNET) && !route.has_user;
	if (route.net_ahead)
		made &= ~CLONE_NEWNET;

	route.at_clone = made & (CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWTIME);
	/* A cgroup namespace is rooted where its maker is. mqueue and the network's files belong to a mapped
	 * root. */
	route.after_go = made & (CLONE_NEWCGROUP | (route.has_user ? CLONE_NEWNET | CLONE_NEWIPC : 0));
	route.before_go = made & ~route.at_clone & ~route.after_go;
	return route;
}

uint32_t id_on_host(const struct id_maps *maps, uint32_t id)
{
	EACH(map, *maps)
		if (id >= map->container_id && id - map->container_id < map->size)
			return map->host_id + (id - map->container_id);
	return id;
}
