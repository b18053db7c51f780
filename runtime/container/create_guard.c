/* The parent's guards on devices and the network, and the hooks that must follow them. */
#include "runtime/container/job.h"
#include "runtime/linux/net.h"
#include "runtime/plan/devices.h"

#include <fcntl.h>

int step_compile_devices(struct job *job, struct error *err)
{
	struct device_rules rules = plan_device_rules(job->arena, job->spec);

	return cgroup_compile_devices(job->watch.cgroup, &rules, err);
}

/* After the mounts, which may need a device that the workload must not have. Hooks may amend the rules. */
int step_restrict_devices(struct job *job, struct error *err)
{
	return create_pauses_after_mounts(job->spec) ? 0 : cgroup_restrict_devices(job->watch.cgroup, err);
}

int step_guard_cgroup(struct job *job, struct error *err)
{
	if (job->confinement.network.mode == NET_ENGINE)
		return 0;
	return net_guard_cgroup(job->arena, &job->confinement.network, cgroup_unified_fd(job->watch.cgroup),
				&job->guarded, err);
}

/* Once: ahead of the hooks if there are any, and else when the child is ready. */
static int guard_namespace(struct job *job, pid_t member, struct error *err)
{
	const struct net_rules *rules = &job->confinement.network;
	bool may_get_interface = !job->create.starts_now || create_pauses_after_mounts(job->spec);
	bool owned = namespace_is_new(job->spec, NS_NET) || job->confinement.holds_pod;

	if (rules->mode == NET_ENGINE || job->watch.netns >= 0 ||
	    (job->guarded && !(owned && may_get_interface)))
		return 0;
	job->watch.netns = process_open_entry(member, "ns/net", O_RDONLY, err);
	if (job->watch.netns < 0)
		return -1;
	if (!job->guarded)
		return net_guard_namespace(job->arena, rules, job->spec, job->watch.netns, err);
	net_guard_silence(job->arena, rules, job->watch.netns);
	return 0;
}

int step_guard_network(struct job *job, struct error *err)
{
	return guard_namespace(job, job->workload, err);
}

int step_run_runtime_hooks(struct job *job, struct error *err)
{
	int pidfd = job->watch.pidfd;
	struct received mounted;

	if (!create_pauses_after_mounts(job->spec))
		return 0;
	if (job_await(job, MESSAGE_MOUNTED, &mounted, err) < 0 ||
	    cgroup_restrict_devices(job->watch.cgroup, err) < 0 || guard_namespace(job, job->child, err) < 0)
		return -1;
	if ((job->spec->net_devices.len > 0 && net_devices_move(job->arena, job->spec, pidfd, err) < 0) ||
	    hooks_run(job->container, HOOK_PRESTART, job->child, pidfd, err) < 0 ||
	    hooks_run(job->container, HOOK_CREATE_RUNTIME, job->child, pidfd, err) < 0)
		return -1;
	return channel_send(job->fd[FD_CHANNEL], MESSAGE_RESUME, -1, err);
}
