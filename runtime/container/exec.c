/* Starts another process in a container. A joiner enters the namespaces, and its child is that process. */
#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"
#include "runtime/linux/attributes.h"
#include "runtime/linux/namespace.h"
#include "runtime/linux/rdt.h"
#include "runtime/linux/rootfs.h"
#include "runtime/linux/streams.h"
#include "runtime/linux/userns.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETUP_PATIENCE_SECONDS 10

static int take_grants(struct job *job, struct error *err)
{
	return attributes_grant(job->process, 0, err) < 0 ? -1
							  : affinity_set(job->process->initial_cpus, 0, err);
}

static int join_cgroup(struct job *job, struct error *err)
{
	if (channel_expect(job->fd[FD_CHILD_CHANNEL], MESSAGE_GO, err) < 0)
		return -1;
	return cgroup_join(job->watch.cgroup, err);
}

/* No directory of the host may be open in a process that the container can see. */
static int enter_namespaces(struct job *job, struct error *err)
{
	int root = job->fd[FD_CHROOT];

	watch_close_cgroups(&job->watch);
	cgroup_close(job->container->cgroup);
	if (job_set_dumpable(job, err) < 0)
		return -1;
	if (job->entered && setns(job->fd[FD_TARGET], job->entered) < 0)
		return FAIL_ERRNO(err, "enter the container's namespaces");
	if (root >= 0 && (fchdir(root) < 0 || chroot(".") < 0))
		return FAIL_ERRNO(err, "enter the container's root");
	job_close_fds(job, FD_TARGET, FD_COUNT);
	return job->entered & CLONE_NEWUSER ? userns_become_root(&job->process->user, err) : 0;
}

static int clone_sibling(struct job *job, struct error *err)
{
	/* Again, as a change of user resets this to the host's default. */
	pid_t pid = job_set_dumpable(job, err) < 0 ? -1 : process_clone(CLONE_PARENT, -1, NULL, err);

	if (pid > 0)
		_exit(0);
	return pid < 0 ? -1 : channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_BORN, -1, err);
}

static int open_terminal(struct job *job, struct error *err)
{
	AUTO_CLOSE int master = -1;

	if (!job->process->terminal)
		return 0;
	if (pty_open(&master, &job->fd[FD_PTY], err) < 0 ||
	    terminal_prepare(job->fd[FD_PTY], job->process, err) < 0)
		return -1;
	return channel_send(job->fd[FD_CHILD_CHANNEL], MESSAGE_TERMINAL, master, err);
}

static const struct step joiner_steps[] = {
	{ "grants", take_grants }, /* while it still has the host's privileges */
	{ "join-cgroup", join_cgroup },
	{ "labels", step_label }, /* through the host's procfs; the child inherits them */
	{ "join", enter_namespaces },
	{ "clone-inside", clone_sibling }, /* a PID namespace applies only to children */
	{ "console", open_terminal },
};

static int check_running(struct job *job, struct error *err)
{
	enum status status = container_status(job->container);

	if (status == STATUS_STOPPED || status == STATUS_CREATING)
		return FAIL(err, "cannot exec in a %s container", status_name(status));
	if (status == STATUS_PAUSED && !job->exec.ignore_paused)
		return FAIL(err, "cannot exec in a paused container (use --ignore-paused to override)");
	return 0;
}

static int apply_policy(struct job *job, struct error *err)
{
	struct policy *policy;

	if (container_spec(job->container, &job->spec, err) < 0 ||
	    container_policy(job->container, &policy, err) < 0)
		return -1;
	return policy_apply_exec(job->arena, policy, job->spec, job->process, &job->confinement, err);
}

static int seal(struct job *job, struct error *err)
{
	return seal_now(job->container->runtime.seal, err);
}

static int open_target(struct job *job, struct error *err)
{
	pid_t member;

	job->fd[FD_TARGET] = container_open_member(job->container, &member, err);
	if (job->fd[FD_TARGET] < 0 || namespaces_to_enter(job->spec, member, &job->entered, err) < 0)
		return -1;
	if (rootfs_is_chroot(job->spec) &&
	    (job->fd[FD_CHROOT] = container_open_root(job->container, err)) < 0)
		return -1;
	return 0;
}

/* A watched exec has a cgroup of its own, which is what tells its tree from the rest of the container. */
static int choose_cgroup(struct job *job, struct error *err)
{
	const char *named = text_equal(job->exec.cgroup, "/") ? NULL : job->exec.cgroup;
	struct cgroup *cgroup;

	if (container_cgroup(job->container, &cgroup, err) < 0)
		return -1;
	if (!job->exec.cgroup)
		named = cgroup_joinable_leaf(cgroup, job->container->record.first.pid);
	if (named && cgroup_child(cgroup, named, false, &cgroup, err) < 0)
		return FAIL_WITHIN(err, "--cgroup");
	if (!job->watched) {
		job->watch.cgroup = cgroup;
		return 0;
	}
	if (!cgroup_present(cgroup))
		return FAIL(err,
			    "an exec with bounds or a report needs a cgroup, and the container has none");
	job->watch.outer = job->container->cgroup;
	cgroup_usage(job->watch.outer, &job->watch.outer_at_start);
	return cgroup_child(cgroup, arena_printf(job->arena, "exec-%s", container_random_id(job->arena)),
			    true, &job->watch.cgroup, err);
}

/* The container's processes can stop the new one before it is ready, and so before there is a watcher. */
static int bound_setup(struct job *job, struct error *err)
{
	const struct opt_u64 *timeout = &job->watch.bounds.timeout_ns;

	if (!timeout->set || job->exec.ignore_paused)
		return 0;
	return channel_limit_waits(job->fd[FD_CHANNEL],
				   (time_t)(timeout->value / NS_PER_SECOND) + SETUP_PATIENCE_SECONDS, err);
}

static int clone_joiner(struct job *job, struct error *err)
{
	job->joiner = process_clone(0, cgroup_birth_fd(job->watch.cgroup), NULL, err);
	if (job->joiner == 0) {
		job_enter_child(job);
		if (STEPS_RUN(joiner_steps, job, err) == 0)
			workload_run(job, err);
		channel_fail(job->fd[FD_CHILD_CHANNEL], err);
	}
	job_close_fds(job, FD_FIRST_OF_CHILD, FD_COUNT);
	if (job->joiner < 0 || cgroup_adopt(job->watch.cgroup, job->joiner, err) < 0 ||
	    rdt_assign(job->arena, job->spec->intel_rdt, job->container->id, job->joiner, err) < 0)
		return -1;
	return channel_send(job->fd[FD_CHANNEL], MESSAGE_GO, -1, err);
}

static const struct step exec_steps[] = {
	{ "report", step_open_report },
	{ "status", check_running },
	{ "policy", apply_policy },
	{ "launch", step_check_launch },
	{ "plan-process", step_plan_process },
	{ "plan-seccomp", step_plan_filter },
	{ "seal", seal },
	{ "target", open_target },
	{ "channels", step_make_channels },
	{ "bound-setup", bound_setup },
	{ "cgroup", choose_cgroup },
	{ "clone", clone_joiner },
	{ "give-streams", step_give_streams },
	{ "await-birth", job_await_birth },
	{ "await-ready", step_await_ready },
	{ "schedule", step_schedule },
	{ "watcher", step_start_watcher },
	{ "announce", step_announce },
	{ "start", job_release },
};

int container_exec(struct container *container, const struct exec_request *request, struct verdict *verdict,
		   struct error *err)
{
	struct job *job = job_begin(container);

	job->is_exec = true;
	job->exec = *request;
	job->launch = request->launch;
	job->process = request->process;
	job->watch.policy = container->record.policy;

	int result = STEPS_RUN(exec_steps, job, err);
	if (result < 0)
		job_abandon(job, err);
	else if (job->launch.foreground)
		result = job_wait(job, verdict, err);
	job_end(job);
	return result;
}
