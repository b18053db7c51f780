/* The parent's side of create. Whatever it makes is on record first, so that a later delete can find it. */
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"
#include "runtime/linux/attributes.h"
#include "runtime/linux/namespace.h"
#include "runtime/linux/net.h"
#include "runtime/linux/rdt.h"
#include "runtime/linux/rootfs.h"
#include "runtime/linux/userns.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int start_janitor(struct job *job, struct error *err)
{
	return job->create.ephemeral && (job->janitor = janitor_start(job->container, err)) < 0 ? -1 : 0;
}

static int prepare_cgroup(struct job *job, struct error *err)
{
	if (cgroup_record(job->watch.cgroup, job->container->dir, err) < 0)
		return -1;
	job->container->cgroup = job->watch.cgroup;
	return cgroup_prepare(job->watch.cgroup, err);
}

static int open_host_paths(struct job *job, struct error *err)
{
	if (namespaces_open(job->spec, &job->fd[FD_NAMESPACES], err) < 0)
		return -1;
	return rootfs_open_sources(job->rootfs, err);
}

static int clone_child(struct job *job, struct error *err)
{
	struct watch *watch = &job->watch;
	bool joins = job->route.joins;
	pid_t pid = process_clone(joins ? 0 : (unsigned)job->route.at_clone, cgroup_birth_fd(watch->cgroup),
				  joins ? NULL : &watch->pidfd, err);

	if (pid == 0) {
		job_enter_child(job);
		job->container->spec = job->spec;
		(joins ? create_joiner_run : create_child_run)(job);
	}
	if (pid < 0)
		return -1;
	job_close_fds(job, FD_FIRST_OF_CHILD, FD_COUNT);
	if (joins) {
		job->joiner = pid;
		return job_await_birth(job, err);
	}
	job->child = watch->pid = pid;
	return attributes_grant(job->process, pid, err);
}

static int map_ids(struct job *job, struct error *err)
{
	if (namespace_is_new(job->spec, NS_USER) &&
	    userns_write_maps(job->arena, job->spec, job->child, err) < 0)
		return -1;

	int result = rootfs_map_ids(job->rootfs, job->child, err);
	rootfs_close(job->rootfs);
	return result;
}

static int complete_cgroup(struct job *job, struct error *err)
{
	if (cgroup_complete(job->watch.cgroup, job->child, err) < 0)
		return -1;
	EACH(field, *cgroup_unenforced(job->watch.cgroup))
		log_warning("not enforced: %s", *field);
	return 0;
}

static int join_rdt(struct job *job, struct error *err)
{
	const struct container *container = job->container;

	if (rdt_create(job->arena, job->spec->intel_rdt, container->id, container->dir, err) < 0)
		return -1;
	return rdt_assign(job->arena, job->spec->intel_rdt, container->id, job->child, err);
}

static int send_go(struct job *job, struct error *err)
{
	if (job->net_ahead && (job->fd[FD_NETNS] = netns_ahead_finish(&job->net_ahead, err)) < 0)
		return -1;
	return channel_send(job->fd[FD_CHANNEL], MESSAGE_GO, job->fd[FD_NETNS], err);
}

static int fill_seal(struct job *job, struct error *err)
{
	if (!job->seals_late)
		return 0;
	if (seal_fill(job->container->runtime.seal, err) < 0)
		return -1;
	return channel_send(job->fd[FD_CHANNEL], MESSAGE_SEALED, -1, err);
}

static int raise_loopback(struct job *job, struct error *err)
{
	AUTO_CLOSE int netns = take_fd(&job->fd[FD_NETNS]);

	return netns < 0 ? 0 : net_loopback_up(netns, err);
}

/* A container may lack either directory. The report then never lists it. */
static int hold_scratch_mounts(struct job *job, struct error *err)
{
	AUTO_CLOSE int root =
		job->watched ? process_open_entry(job->workload, "root", O_PATH | O_DIRECTORY, err) : -1;

	if (root >= 0) {
		job->watch.workspace =
			openat(root, "workspace", O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC);
		job->watch.tmp = openat(root, "tmp", O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC);
	}
	return 0;
}

/* systemd removes an empty scope with its counters, so whoever will read them waits inside it. */
static int keep_cgroup(struct job *job, struct error *err)
{
	if (!job->watched)
		return 0;
	return cgroup_keep(job->watch.cgroup, job->launch.foreground ? getpid() : job->watcher, err);
}

static int commit(struct job *job, struct error *err)
{
	if (job->watched)
		job->watch.tally->created = true;
	/* With no FIFO to wait on, this message is the start itself. */
	return job->create.starts_now ? 0 : channel_send(job->fd[FD_CHANNEL], MESSAGE_COMMIT, -1, err);
}

static const struct step create_steps[] = {
	{ "janitor", start_janitor },
	{ "claim", step_claim },
	{ "cgroup-prepare", prepare_cgroup },
	{ "channels", step_make_channels },
	{ "host-paths", open_host_paths }, /* they need the host's root and credentials */
	{ "clone", clone_child },
	{ "id-maps", map_ids },
	{ "cgroup", complete_cgroup }, /* after the clone, as a pids limit may be 1 */
	{ "rdt", join_rdt },
	{ "go", send_go }, /* the child now mounts, while the parent goes on */
	{ "fill-seal", fill_seal },
	{ "loopback", raise_loopback },
	{ "save-config", step_save_documents },
	{ "save-state", step_save_record }, /* before the hooks, which may ask for the state */
	{ "give-streams", step_give_streams },
	{ "compile-devices", step_compile_devices },
	{ "guard-cgroup", step_guard_cgroup },
	{ "runtime-hooks", step_run_runtime_hooks },
	{ "await-ready", step_await_ready },
	{ "devices", step_restrict_devices },
	{ "guard-network", step_guard_network },
	{ "schedule", step_schedule },
	{ "scratch", hold_scratch_mounts },
	{ "watcher", step_start_watcher },
	{ "keep-cgroup", keep_cgroup },
	{ "publish", step_complete_record },
	{ "announce", step_announce },
	{ "commit", commit }, /* until now, the death of this process ends the child */
};

/* A refusal is worth a report too, but never in place of another container's. */
static bool failure_gets_stored(const struct job *job, const struct error *err)
{
	const struct container *container = job->container;
	const char *dir = arena_printf(job->arena, "%s/%s", container->runtime.root, container->id);

	if (job->create.ephemeral || (!job->watched && text_equal(job->watch.policy, "oci")))
		return false;
	return container->dir >= 0 || (err->code != EEXIST && access(dir, F_OK) < 0);
}

static void undo(struct job *job, struct error *err)
{
	struct container *container = job->container;
	struct error late;

	if (!job->watch.policy)
		job->watch.policy = container->runtime.policy ? container->runtime.policy : "sandbox";
	job->watch.store = failure_gets_stored(job, err) ? runtime_report_store(job->arena) : NULL;
	job_abandon(job, err);
	if (container->dir >= 0 && container_tear_down(container, &late) < 0)
		log_warning("container %s is not cleaned up; `sbx delete --force` tries again: %s",
			    container->id, late.message);
	/* The ID may be another's, which the janitor must not delete. */
	process_dismiss(&job->janitor);
	container_close(container);
}

int container_create(const struct runtime *runtime, const struct create_request *request,
		     struct container **created, struct error *err)
{
	if (container_id_check(request->id, err) < 0)
		return -1;

	struct container *container = container_new(runtime, request->id);
	struct job *job = container->creation = job_begin(container);
	/* The modes of state files and cgroups do not depend on the caller. */
	mode_t callers_umask = umask(0022);

	job->create = *request;
	job->launch = request->launch;

	int result = create_plan(job, err) < 0 ? -1 : STEPS_RUN(create_steps, job, err);
	umask(callers_umask);
	if (result < 0) {
		undo(job, err);
		return -1;
	}
	state_unlock(container);
	*created = container;
	return 0;
}
