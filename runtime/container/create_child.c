/* The child's side of create: from the host's namespaces into the container's own root. */
#include "runtime/base/fd.h"
#include "runtime/container/job.h"
#include "runtime/linux/attributes.h"
#include "runtime/linux/namespace.h"
#include "runtime/linux/net.h"
#include "runtime/linux/procfs.h"
#include "runtime/linux/rootfs.h"
#include "runtime/linux/streams.h"
#include "runtime/linux/userns.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

bool create_pauses_after_mounts(const struct spec *spec)
{
	return spec->net_devices.len > 0 || spec->hooks[HOOK_PRESTART].len > 0 ||
	       spec->hooks[HOOK_CREATE_RUNTIME].len > 0 || spec->hooks[HOOK_CREATE_CONTAINER].len > 0;
}

static int unshare_early(struct job *job, struct error *err)
{
	return namespaces_unshare(job->route.before_go, err);
}

static int await_go(struct job *job, struct error *err)
{
	struct received go;

	if (channel_receive(job->fd[FD_CHILD_CHANNEL], &go, err) < 0)
		return -1;

	AUTO_CLOSE int netns = go.fd;
	if (go.type != MESSAGE_GO)
		return FAIL(err, "the parent has gone");
	if (job->route.net_ahead && setns(netns, CLONE_NEWNET) < 0)
		return FAIL_ERRNO(err, "linux.namespaces: enter the network namespace");
	return 0;
}

static int join_cgroup(struct job *job, struct error *err)
{
	int result = cgroup_join(job->container->cgroup, err);

	cgroup_close(job->container->cgroup);
	return result;
}

static int shift_time(struct job *job, struct error *err)
{
	return job->route.shifts_time ? time_namespace_enter(job->arena, job->spec, job->fd[FD_PROCFS], err)
				      : 0;
}

static int unshare_late(struct job *job, struct error *err)
{
	if ((job->route.has_user && userns_become_root(&job->process->user, err) < 0) ||
	    job_set_dumpable(job, err) < 0)
		return -1;
	return namespaces_unshare(job->route.after_go, err);
}

static int raise_loopback(struct job *job, struct error *err)
{
	return namespace_is_new(job->spec, NS_NET) && !job->route.net_ahead ? net_loopback_up(-1, err) : 0;
}

static int build_mounts(struct job *job, struct error *err)
{
	umask(0);

	int result = rootfs_build(job->rootfs, job->fd[FD_MOUNT_RECORD], err);
	umask(0022);
	return result;
}

static int adopt_seal(struct job *job, struct error *err)
{
	if (!job->seals_late)
		return 0;
	if (channel_expect(job->fd[FD_CHILD_CHANNEL], MESSAGE_SEALED, err) < 0)
		return -1;
	return seal_adopt(job->container->runtime.seal, err);
}

static int await_runtime_hooks(struct job *job, struct error *err)
{
	if (!create_pauses_after_mounts(job->spec))
		return 0;
	if (channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_MOUNTED, -1, err) < 0)
		return -1;
	return channel_expect(job->fd[FD_CHILD_CHANNEL], MESSAGE_RESUME, err);
}

static int set_kernel_names(struct job *job, struct error *err)
{
	if (uts_names_set(job->spec, err) < 0)
		return -1;
	return sysctls_write(job->arena, job->fd[FD_PROCFS], &job->spec->sysctls, err);
}

static int run_create_hooks(struct job *job, struct error *err)
{
	return hooks_run(job->container, HOOK_CREATE_CONTAINER, getpid(), -1, err);
}

static int make_cwd(struct job *job, struct error *err)
{
	return job->spec->process ? rootfs_make_cwd(job->rootfs, err) : 0;
}

static int open_console(struct job *job, struct error *err)
{
	AUTO_CLOSE int master = -1;

	if (!job->process->terminal)
		return 0;
	if (rootfs_open_console(job->rootfs, &master, &job->fd[FD_PTY], err) < 0 ||
	    terminal_prepare(job->fd[FD_PTY], job->process, err) < 0)
		return -1;
	return channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_TERMINAL, master, err);
}

static int enter_root(struct job *job, struct error *err)
{
	return rootfs_enter(job->rootfs, err);
}

static const struct step child_steps[] = {
	{ "unshare", unshare_early }, /* while the parent makes the cgroup */
	{ "await-go", await_go },
	{ "join-cgroup", join_cgroup },
	{ "time", shift_time }, /* while its files in /proc are still its own */
	{ "unshare-late", unshare_late },
	{ "loopback", raise_loopback },
	{ "mounts", build_mounts },
	{ "adopt-seal", adopt_seal }, /* before a hook can start anything in these namespaces */
	{ "await-hooks", await_runtime_hooks },
	{ "sysctls", set_kernel_names },      /* they may name a device that was moved in */
	{ "create-hooks", run_create_hooks }, /* their paths are the host's, and they write to the root */
	{ "cwd", make_cwd },
	{ "console", open_console }, /* needs a /dev that is still writable */
	{ "pivot", enter_root },
	{ "labels", step_label }, /* after the hooks, which would take them on */
};

void create_child_run(struct job *job)
{
	struct error err;

	if (STEPS_RUN(child_steps, job, &err) == 0)
		workload_run(job, &err);
	channel_fail(job->fd[FD_CHILD_CHANNEL], &err);
}

static int take_grants(struct job *job, struct error *err)
{
	return attributes_grant(job->process, 0, err);
}

static int join_namespaces(struct job *job, struct error *err)
{
	/* Its child will be visible to whoever is in that PID namespace already. */
	if (job->spec->namespaces[NS_PID].path && job_set_dumpable(job, err) < 0)
		return -1;
	return namespaces_join(&job->fd[FD_NAMESPACES], err);
}

static int clone_sibling(struct job *job, struct error *err)
{
	pid_t pid = process_clone((unsigned)job->route.at_clone | CLONE_PARENT, -1, NULL, err);

	if (pid > 0)
		_exit(0);
	return pid < 0 ? -1 : channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_BORN, -1, err);
}

static const struct step joiner_steps[] = {
	{ "grants", take_grants }, /* while it still has the host's privileges */
	{ "join", join_namespaces },
	{ "clone-inside", clone_sibling }, /* a PID namespace applies only to children */
};

void create_joiner_run(struct job *job)
{
	struct error err;

	if (STEPS_RUN(joiner_steps, job, &err) == 0)
		create_child_run(job);
	channel_fail(job->fd[FD_CHILD_CHANNEL], &err);
}
