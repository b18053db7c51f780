/* What the parent works out and opens before the clone, for create and exec alike. */
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/container/channel.h"
#include "runtime/container/job.h"
#include "runtime/linux/procfs.h"
#include "runtime/plan/environment.h"
#include "runtime/plan/grants.h"
#include "runtime/plan/handoff.h"
#include "runtime/watch/audit.h"
#include "runtime/watch/report.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int open_report(const char *path, struct error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOCTTY | O_CLOEXEC, 0644);

	return fd < 0 ? FAIL_ERRNO(err, "--report %s", path) : fd;
}

int container_report_refusal(struct arena *arena, const struct create_request *request, const char *cause,
			     struct error *err)
{
	const char *path = request->launch.report_file;
	struct report report = {
		.id = request->id,
		.policy = request->policy ? policy_name(request->policy) : NULL,
		.tally = ARENA_NEW(arena, struct tally),
		.error = cause,
		.status = -1,
	};

	if (text_empty(path))
		return 0;

	AUTO_CLOSE int fd = open_report(path, err);
	if (fd < 0)
		return -1;
	report_judge(&report);

	struct bytes text = report_text(arena, &report);
	return write_all(fd, text.data, text.length) < 0 ? FAIL_ERRNO(err, "--report %s", path) : 0;
}

/* Opened first, so that a bad path costs no run, and a workload that can write there cannot redirect it. */
int step_open_report(struct job *job, struct error *err)
{
	const char *path = job->launch.report_file;

	if (text_empty(path))
		return 0;
	job->watch.report_fd = open_report(path, err);
	return job->watch.report_fd < 0 ? -1 : 0;
}

static int check_terminal(const struct job *job, struct error *err)
{
	bool has_socket = !text_empty(job->launch.console_socket);

	if (job->process->terminal && !has_socket && !job->launch.foreground)
		return FAIL(err, "cannot allocate tty if sbx will detach without setting console socket");
	if (has_socket && (!job->process->terminal || job->launch.foreground))
		return FAIL(err, "cannot use console socket if sbx will not detach or allocate tty");
	if (has_socket && job->watch.bounds.output_bytes.set)
		return FAIL(err, "output cannot be bounded on a terminal that goes to --console-socket");
	return 0;
}

int step_check_launch(struct job *job, struct error *err)
{
	const struct confinement *confinement = &job->confinement;
	struct watch *watch = &job->watch;

	watch->bounds = job->launch.bounds;
	bounds_tighten(&watch->bounds, job->is_exec ? &confinement->exec_bounds : &confinement->bounds);
	watch->policy = confinement->policy;
	watch->audit_log = confinement->audit_log;
	watch->is_exec = job->is_exec;

	job->watched = watch_has_deadline(watch) || watch->bounds.output_bytes.set || watch->report_fd >= 0 ||
		       watch->audit_log || (confinement->sandboxed && !job->is_exec);
	watch->has_init = confinement->init && job->watched;
	if (check_terminal(job, err) < 0)
		return -1;
	return audit_check(watch->audit_log, err);
}

/* The specification wants a warning for these, not an error. */
static int plan_capabilities(struct job *job, struct error *err)
{
	uint64_t available = capabilities_known();

	if (!job->spec->namespaces[NS_USER].present && capabilities_held(&available, err) < 0)
		return -1;
	EACH(name, job->process->unknown_capabilities)
		log_warning("process.capabilities: ignoring the unknown capability %s", *name);

	uint64_t refused =
		capabilities_grant(&job->process->capabilities, available, &job->credentials.capabilities);
	for (; refused; refused &= refused - 1)
		log_warning("process.capabilities: %s cannot be granted in every set that lists it",
			    capability_name((unsigned)__builtin_ctzll(refused)));
	return 0;
}

int step_plan_process(struct job *job, struct error *err)
{
	const struct spec *spec = job->spec;
	const char *socket_names = getenv("LISTEN_FDNAMES");

	job->credentials = (struct credentials){
		.user = &job->process->user,
		.groups_may_be_fixed = job->container->runtime.rootless || spec->namespaces[NS_USER].present,
		/* podman's --group-add keep-groups */
		.keeps_groups =
			!job->confinement.sandboxed &&
			text_equal(pairs_get(&spec->annotations, "run.oci.keep_original_groups"), "1"),
	};
	job->env = environment_unique(job->arena, &job->process->env);
	if (job->launch.listen_fds > 0) {
		environment_set(job->arena, &job->env, "LISTEN_FDS",
				arena_printf(job->arena, "%u", job->launch.listen_fds));
		if (socket_names)
			environment_set(job->arena, &job->env, "LISTEN_FDNAMES", socket_names);
	}
	if (plan_capabilities(job, err) < 0)
		return -1;
	return lsm_choose(job->process, &job->labels, err);
}

int step_plan_filter(struct job *job, struct error *err)
{
	struct filter_request request = {
		.profile = job->spec->seccomp,
		.allowlist = &job->confinement.syscalls,
		.count_denials = job->confinement.init,
	};
	bool no_new_privileges = job->process->no_new_privileges;

	if (!request.profile && !request.allowlist->enabled)
		return 0;

	/* Without a cache that is safe to use, the filter is compiled each time. */
	AUTO_CLOSE int cache = private_directory_ensure(job->container->root, ".filters", err);
	if (filter_build(job->arena, &request, cache, &job->filter, err) < 0)
		return -1;
	/* Counting takes one more system call than running does. A profile may forbid that one. */
	if (job->filter.counts && handoff_check(&job->filter, no_new_privileges, err) < 0) {
		request.count_denials = false;
		if (filter_build(job->arena, &request, cache, &job->filter, err) < 0)
			return -1;
	}
	return handoff_check(&job->filter, no_new_privileges, err);
}

static int make_pipe(struct job *job, enum job_fd reader, enum job_fd writer, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return FAIL_ERRNO(err, "pipe");
	job->fd[reader] = ends[0];
	job->fd[writer] = ends[1];
	return 0;
}

static int make_output_pipes(struct job *job, struct error *err)
{
	struct stat out, errors;

	if (!job->watch.bounds.output_bytes.set || job->process->terminal)
		return 0;
	if (make_pipe(job, FD_RELAYED_OUT, FD_OUT, err) < 0)
		return -1;
	/* Streams that the caller has merged share a pipe, which keeps their order. */
	if (fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	    out.st_dev == errors.st_dev && out.st_ino == errors.st_ino)
		return 0;
	return make_pipe(job, FD_RELAYED_ERR, FD_ERR, err);
}

/* A container's init is named in the state directory, as it serves later execs too. */
static int make_init_sockets(struct job *job, struct error *err)
{
	const int type = SOCK_DGRAM | SOCK_CLOEXEC;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int ends[2];

	if (job->is_exec && job->watch.has_init) {
		if (socketpair(AF_UNIX, type, 0, ends) < 0)
			return FAIL_ERRNO(err, "socketpair");
		job->fd[FD_INBOX] = ends[0];
		job->fd[FD_OUTBOX] = ends[1];
		return 0;
	}
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" INIT_SOCKET,
		 job->container->dir);
	if (!job->is_exec && ((job->fd[FD_INBOX] = socket(AF_UNIX, type, 0)) < 0 ||
			      bind(job->fd[FD_INBOX], (struct sockaddr *)&address, sizeof(address)) < 0))
		return FAIL_ERRNO(err, "make " INIT_SOCKET);
	if ((job->fd[FD_OUTBOX] = socket(AF_UNIX, type, 0)) < 0 ||
	    connect(job->fd[FD_OUTBOX], (struct sockaddr *)&address, sizeof(address)) < 0)
		return FAIL_ERRNO(err, "reach the container's init");
	return 0;
}

int step_make_channels(struct job *job, struct error *err)
{
	struct watch *watch = &job->watch;
	bool writes_to_proc = job->labels.apparmor || job->labels.selinux ||
			      (!job->is_exec && (job->spec->sysctls.len > 0 || job->route.shifts_time));

	if (channel_make(&job->fd[FD_CHANNEL], &job->fd[FD_CHILD_CHANNEL], err) < 0 ||
	    make_output_pipes(job, err) < 0)
		return -1;
	if (job->filter.counts && make_init_sockets(job, err) < 0)
		return -1;
	if (watch->has_init && watch_has_deadline(watch) &&
	    make_pipe(job, FD_INIT_LIFELINE, FD_LIFELINE, err) < 0)
		return -1;
	if (writes_to_proc && (job->fd[FD_PROCFS] = procfs_open(err)) < 0)
		return -1;
	if (!job->watched)
		return 0;
	if (tally_create(job->is_exec ? -1 : job->container->dir, &watch->tally, &watch->tally_fd, err) < 0)
		return -1;
	watch->tally->counts_syscalls = job->filter.counts;
	return 0;
}
