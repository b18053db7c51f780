/* Who the workload runs as: never the host's root, by whatever ID maps lie between. */
#include "runtime/policy/apply/step.h"

/* The maps that a container's ID passes through on its way to the host. An empty one changes nothing. */
struct id_route {
	const struct id_maps *container, *caller;
};

static bool translate(const struct id_maps *maps, uint32_t *id)
{
	EACH(map, *maps)
		if (*id >= map->container_id && *id - map->container_id < map->size) {
			*id = map->host_id + (*id - map->container_id);
			return true;
		}
	return maps->len == 0;
}

static bool is_unprivileged(struct id_route route, uint32_t id)
{
	return translate(route.container, &id) && translate(route.caller, &id) && id != 0;
}

static bool is_host_root(struct id_route route, uint32_t id)
{
	return translate(route.container, &id) && translate(route.caller, &id) && id == 0;
}

static struct id_route route_for(const struct tightening *job, bool groups)
{
	static const struct host_facts unknown;
	const struct host_facts *facts = job->facts ? job->facts : &unknown;
	const struct id_maps *joined = groups ? &facts->joined_gids : &facts->joined_uids;
	const struct id_maps *configured = groups ? &job->spec->gid_maps : &job->spec->uid_maps;
	bool own_namespace = job->spec->namespaces[NS_USER].present && joined->len == 0;

	return (struct id_route){ own_namespace ? configured : joined,
				  groups ? &facts->caller_gids : &facts->caller_uids };
}

static int replace_root(struct tightening *job, bool groups, uint32_t *id)
{
	uint32_t stand_in = groups ? job->policy->user.gid : job->policy->user.uid;
	const struct process_spec *first = job->spec->process;
	struct id_route route = route_for(job, groups);
	const char *kind = groups ? "gid" : "uid";

	/* Create knew all the maps, and found the container's own ID harmless. */
	if (!job->facts && first && *id == (groups ? first->user.gid : first->user.uid))
		return 0;
	if (*id == 0 && is_unprivileged(route, stand_in))
		*id = stand_in;
	if (!is_host_root(route, *id))
		return 0;
	return policy_forbids(
		job,
		job->facts ? arena_printf(job->arena,
					  "map %s %u to an unprivileged ID and run as that, or set a "
					  "policy's \"user.allowRoot\"",
					  kind, stand_in)
			   : "run as the container's user",
		"%s %u, which is the host's root (process.user.%s)", kind, *id, kind);
}

static void drop_root_group(struct tightening *job, struct user_spec *user)
{
	struct id_route route = route_for(job, true);
	struct user_spec kept = { 0 };

	/* A new list, as an exec may share its list with the container's spec. */
	EACH(group, user->groups)
		if (*group != 0 && !is_host_root(route, *group))
			VEC_PUSH(job->arena, &kept.groups, *group);
	user->groups = kept.groups;
}

int tighten_user(struct tightening *job)
{
	if (!job->process)
		return 0;

	struct user_spec *user = &job->process->user, asked = *user;

	if (job->policy->user.replace_root) {
		if (replace_root(job, false, &user->uid) < 0 || replace_root(job, true, &user->gid) < 0)
			return -1;
		drop_root_group(job, user);
	}
	job->was_root = asked.uid != user->uid;
	note_protection(
		job, "user", arena_printf(job->arena, "%u:%u", user->uid, user->gid),
		policy_if(job->was_root || asked.gid != user->gid || asked.groups.len != user->groups.len));
	return 0;
}
