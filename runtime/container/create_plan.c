/* The first half of create: every decision, and so nearly every refusal, before anything is changed. */
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/path.h"
#include "runtime/container/job.h"
#include "runtime/container/notify.h"
#include "runtime/linux/rootfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int read_config(struct job *job, struct error *err)
{
	struct container *container = job->container;
	const char *given = job->create.bundle ? job->create.bundle : "/";
	char bundle[PATH_MAX];

	if (!realpath(given, bundle))
		return FAIL_ERRNO(err, "the bundle %s", given);
	container->record.bundle = arena_strdup(job->arena, bundle);
	job->spec = job->create.spec;
	if (job->spec)
		return 0;
	job->spec = ARENA_NEW(job->arena, struct spec);
	return spec_load(job->arena, AT_FDCWD, path_from(job->arena, bundle, "config.json"), job->spec, err);
}

static int apply_policy(struct job *job, struct error *err)
{
	struct container *container = job->container;
	struct host_facts *facts;

	container->policy = job->create.policy;
	if (!container->policy &&
	    policy_load(job->arena, container->runtime.policy, &container->policy, err) < 0)
		return -1;
	if (host_facts_gather(job->arena, container->policy, job->spec, container->record.bundle, &facts,
			      err) < 0 ||
	    policy_apply(job->arena, container->policy, facts, job->spec, &job->confinement, err) < 0)
		return -1;
	confinement_obey_flags(job->arena, &job->confinement, &job->launch.bounds);
	if (job->create.no_pivot && job->confinement.sandboxed)
		return FAIL(err,
			    "the policy \"%s\" refuses --no-pivot, which leaves the host's root within "
			    "reach; use sbx-oci",
			    job->confinement.policy);

	/* A config may have no process. Such a container can be created, and never started. */
	job->process = job->spec->process;
	if (!job->process) {
		job->process = ARENA_NEW(job->arena, struct process_spec);
		job->process->cwd = "/";
	}
	return 0;
}

static int plan_namespaces(struct job *job, struct error *err)
{
	const struct spec *spec = job->spec;

	job->route = route_plan(spec);
	job->traceable = geteuid() != 0 && !spec->namespaces[NS_PID].path;
	if (geteuid() != 0 && !job->route.has_user)
		return FAIL(err, "linux.namespaces: a rootless container needs a user namespace; "
				 "`sbx spec --rootless` writes a config with one");
	return 0;
}

/* In a new PID namespace no container can see the child, so its seal can wait until just before the workload
 * exists. */
static int seal_early(struct job *job, struct error *err)
{
	job->seals_late = namespace_is_new(job->spec, NS_PID) && !job->route.joins;
	return job->seals_late ? 0 : seal_now(job->container->runtime.seal, err);
}

/* The one thing that is made this early. Nothing names it, so it cannot be left behind. */
static int start_network_namespace(struct job *job, struct error *err)
{
	return job->route.net_ahead ? netns_ahead_start(job->arena, &job->net_ahead, err) : 0;
}

static int plan_cgroup(struct job *job, struct error *err)
{
	const struct runtime *runtime = &job->container->runtime;
	bool counts_cpu = job->watch.bounds.cpu_time_ns.set;
	const struct cgroup_request request = {
		.id = job->container->id,
		.path = job->spec->cgroups_path,
		.limits = &job->spec->limits,
		.annotations = &job->spec->annotations,
		.systemd = runtime->systemd_cgroup,
		.disabled = runtime->cgroups_disabled,
		.rootless = runtime->rootless,
		.required = job->confinement.sandboxed || counts_cpu,
		.best_effort = runtime->best_effort,
	};

	if (cgroup_locate(job->arena, &request, &job->watch.cgroup, err) < 0)
		return -1;
	if (counts_cpu && !cgroup_present(job->watch.cgroup))
		return FAIL(err, "a bound on CPU time needs a cgroup, and none is delegated to you");
	return 0;
}

static int plan_rootfs(struct job *job, struct error *err)
{
	struct container *container = job->container;
	const struct rootfs_request request = {
		.spec = job->spec,
		.bundle = container->record.bundle,
		.cgroups = cgroup_views(job->watch.cgroup),
		.rootless = container->runtime.rootless,
		.no_pivot = job->create.no_pivot,
		.links = job->create.links,
		.files = job->create.files,
	};

	notify_plan(job);
	return rootfs_plan(job->arena, &request, &job->rootfs, err);
}

static int open_state_root(struct job *job, struct error *err)
{
	return state_open_root(job->container, err);
}

static int draft_record(struct job *job, struct error *err)
{
	struct record *record = &job->container->record;

	record->rootfs = path_from(job->arena, record->bundle, job->spec->root_path);
	record->created = arena_strdup(job->arena, timestamp_now().text);
	record->policy = job->confinement.policy;
	record->annotations = job->spec->annotations;
	record->stores_report = job->watched && !job->create.ephemeral;
	record->no_new_keyring = job->create.no_new_keyring;
	record->audit_log = job->confinement.audit_log;
	(void)err;
	return 0;
}

static const struct step plan_steps[] = {
	{ "report", step_open_report },
	{ "config", read_config },
	{ "policy", apply_policy },
	{ "launch", step_check_launch },
	{ "plan-namespaces", plan_namespaces },
	{ "seal", seal_early },
	{ "netns", start_network_namespace },
	{ "plan-cgroup", plan_cgroup },
	{ "plan-mounts", plan_rootfs },
	{ "plan-process", step_plan_process },
	{ "state-root", open_state_root }, /* it holds the cache of filters */
	{ "plan-seccomp", step_plan_filter },
	{ "plan-record", draft_record },
};

int create_plan(struct job *job, struct error *err)
{
	return STEPS_RUN(plan_steps, job, err);
}
