/* A sandbox may share namespaces with its pod, and none with the host. */
#include "runtime/base/text.h"
#include "runtime/policy/apply/step.h"

static const struct {
	enum namespace_type type;
	const char *title, *flag;
} required[] = {
	{ NS_MOUNT, "mount" },
	{ NS_PID, "PID", "--pid=host or hostPID" },
	{ NS_IPC, "IPC", "--ipc=host or hostIPC" },
	{ NS_NET, "network", "--network=host or hostNetwork" },
	{ NS_UTS, "UTS", "--uts=host" },
};

static int refuse_host_namespaces(const struct tightening *job)
{
	const char *mounts = job->spec->namespaces[NS_MOUNT].path;

	if (mounts)
		return policy_forbids(job, "drop the path, or run trusted code with sbx-oci",
				      "joining a mount namespace (linux.namespaces joins %s)", mounts);
	for (size_t i = 0; i < ARRAY_LEN(required); i++) {
		const struct namespace_spec *namespace = &job->spec->namespaces[required[i].type];

		if (namespace->present && !job->facts->joins_host[required[i].type])
			continue;

		const char *name = namespace_name(required[i].type), *flag = required[i].flag;
		const char *remedy = flag ? arena_printf(job->arena, "drop %s", flag) : "add it";

		return policy_forbids(
			job, arena_printf(job->arena, "%s, or run trusted code with sbx-oci", remedy),
			"the host's %s namespace (linux.namespaces %s %s)", required[i].title,
			namespace->path ? "joins" : "lacks", namespace->path ? namespace->path : name);
	}
	return 0;
}

int tighten_namespaces(struct tightening *job)
{
	struct namespace_spec *namespaces = job->spec->namespaces, *cgroup = &namespaces[NS_CGROUP];
	/* On cgroup v1 engines leave it out unasked. */
	bool changed = job->policy->confine && (!cgroup->present || job->facts->joins_host[NS_CGROUP]);
	struct strings names = { 0 };

	if (job->policy->confine && refuse_host_namespaces(job) < 0)
		return -1;
	if (changed)
		*cgroup = (struct namespace_spec){ .present = true };
	for (enum namespace_type type = 0; type < NS_TYPES; type++)
		if (type != NS_CGROUP && namespaces[type].present)
			VEC_PUSH(job->arena, &names,
				 namespaces[type].path
					 ? arena_printf(job->arena, "%s (joined)", namespace_name(type))
					 : namespace_name(type));
	note_protection(job, "namespaces", text_join(job->arena, &names, "none"), ORIGIN_CONFIG);
	note_protection(job, "cgroupNamespace",
			!cgroup->present ? "the host's"
			: cgroup->path   ? "joined"
					 : "private",
			policy_if(changed));
	return 0;
}
