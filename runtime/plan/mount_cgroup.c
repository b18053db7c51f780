#include "runtime/plan/mount_cgroup.h"

#include "runtime/base/text.h"
#include "runtime/plan/mount_parameters.h"

#define HOST_CGROUPS "/sys/fs/cgroup"

bool mount_shows_cgroups(const struct mount_step *step)
{
	if (step->kind != MOUNT_FILESYSTEM || !text_equal(step->type, "cgroup"))
		return false;
	EACH(parameter, step->parameters)
		if (!text_equal(parameter->key, "ro"))
			return false;
	return true;
}

/* The atime mode is left out: a user namespace may not change that of the host's mount. */
static struct mount_step bind_of(const struct mount_step *asked, const char *source)
{
	return (struct mount_step){
		.kind = MOUNT_BIND,
		.field = asked->field,
		.destination = asked->destination,
		.source = source,
		.recursive = true,
		.all.attr_set = asked->top.attr_set & ~(uint64_t)(MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME),
		.all.propagation = MS_PRIVATE,
	};
}

/*
 * Outside a cgroup namespace /proc/self/cgroup gives the host's paths, so the host's tree is shown.
 * It is bound, because mounting cgroup2 from there would reset the host's own options.
 */
static void plan_unified(struct arena *arena, const struct spec *spec, const char *own,
			 const struct mount_step *asked, struct mount_steps *steps)
{
	struct mount_step *step = VEC_ADD(arena, steps), *fallback;

	if (!spec->namespaces[NS_CGROUP].present) {
		*step = bind_of(asked, HOST_CGROUPS);
		return;
	}
	fallback = ARENA_NEW(arena, struct mount_step);
	*fallback = bind_of(asked, own);
	*step = *asked;
	step->type = "cgroup2";
	step->fallback = fallback;
}

/* A directory such as "cpu,cpuacct" is also reached by the name of each controller. */
static void plan_hierarchy(struct arena *arena, const struct cgroup_view *view,
			   const struct mount_step *asked, struct mount_steps *steps)
{
	struct mount_step step = bind_of(asked, view->host_path);
	struct strings names = text_split(arena, view->name, ",");

	step.destination = arena_printf(arena, "%s/%s", asked->destination, view->name);
	VEC_PUSH(arena, steps, step);
	for (size_t i = 0; names.len > 1 && i < names.len; i++) {
		step = (struct mount_step){ .kind = MOUNT_LINK, .field = asked->field, .source = view->name };
		step.destination = arena_printf(arena, "%s/%s", asked->destination, names.at[i]);
		VEC_PUSH(arena, steps, step);
	}
}

void plan_cgroup_mount(struct arena *arena, const struct spec *spec, const struct mount_host *host,
		       const struct mount_step *asked, struct mount_steps *steps)
{
	const struct cgroup_views *views = &host->cgroups;
	struct mount_step holder = *asked;

	if (!views->len || text_empty(views->at[0].name)) {
		plan_unified(arena, spec, views->len ? views->at[0].host_path : HOST_CGROUPS, asked, steps);
		return;
	}
	holder.type = holder.source = "tmpfs";
	holder.parameters = (struct pairs){};
	VEC_PUSH(arena, &holder.parameters, { "mode", "755" });
	if (spec->mount_label && host->selinux)
		mount_parameters_label(arena, &holder, spec->mount_label);
	holder.seal_last = asked->top.attr_set & MOUNT_ATTR_RDONLY;
	holder.top.attr_set &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	VEC_PUSH(arena, steps, holder);
	EACH(view, *views)
		plan_hierarchy(arena, view, asked, steps);
}
