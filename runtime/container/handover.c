/* What the parent does for a child that is getting ready, and how it hands that to the caller. */
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"
#include "runtime/linux/attributes.h"
#include "runtime/linux/streams.h"
#include "runtime/watch/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int step_give_streams(struct job *job, struct error *err)
{
	const int streams[] = {
		STDIN_FILENO,
		job->fd[FD_RELAYED_OUT] >= 0 ? job->fd[FD_RELAYED_OUT] : STDOUT_FILENO,
		job->fd[FD_RELAYED_OUT] >= 0 ? job->fd[FD_RELAYED_ERR] : STDERR_FILENO,
	};

	(void)err;
	/* A sandbox is not given the caller's files: it could make them set-ID programs. */
	if (!job->process->terminal)
		streams_give(streams, id_on_host(&job->spec->uid_maps, job->process->user.uid),
			     !job->confinement.sandboxed);
	return 0;
}

static int send_to_socket(const char *path, const char *text, int fd, struct error *err)
{
	AUTO_CLOSE int socket = unix_connect(path, err);

	if (socket < 0)
		return -1;
	return send_with_fd(socket, text, strlen(text), fd) < 0 ? FAIL_ERRNO(err, "send to %s", path) : 0;
}

static int fail_for_silence(struct job *job, struct error *err)
{
	int status = job->child > 0 ? process_reap(job->child) : -1;
	struct cgroup_usage usage = { 0 };

	job->child = 0;
	cgroup_usage(job->watch.cgroup, &usage);
	if (usage.oom_kills.value > 0 && !job->is_exec)
		return FAIL(err,
			    "the container's process was killed during set-up: its memory limit is too low");
	if (status >= 0 && WIFSIGNALED(status))
		return FAIL(err, "the container's process was ended by signal %d during set-up",
			    WTERMSIG(status));
	return FAIL(err, "the container's process ended during set-up");
}

int job_await(struct job *job, enum message_type type, struct received *received, struct error *err)
{
	/* The init reports by itself, whenever it is done. */
	do {
		if (channel_receive(job->fd[FD_CHANNEL], received, err) < 0)
			return -1;
		job->init_ready = job->init_ready || received->type == MESSAGE_INIT_READY;
	} while (received->type == MESSAGE_INIT_READY && type != MESSAGE_INIT_READY);

	if (received->type == type)
		return 0;
	close_fd(&received->fd);
	if (received->type == MESSAGE_CLOSED)
		return fail_for_silence(job, err);
	return FAIL(err, "the container's process sent message %d in place of %d", received->type, type);
}

int job_await_birth(struct job *job, struct error *err)
{
	struct received born;

	if (job_await(job, MESSAGE_BORN, &born, err) < 0)
		return -1;
	job->child = job->watch.pid = born.sender;
	job->watch.pidfd = process_open(job->child, err);
	process_reap(job->joiner);
	job->joiner = 0;
	return job->watch.pidfd < 0 ? -1 : 0;
}

static int take_terminal(struct job *job, struct error *err)
{
	struct received terminal;

	if (job_await(job, MESSAGE_TERMINAL, &terminal, err) < 0)
		return -1;

	AUTO_CLOSE int master = terminal.fd;
	if (!job->launch.foreground)
		return send_to_socket(job->launch.console_socket, "/dev/pts/ptmx", master, err) < 0
			       ? FAIL_WITHIN(err, "--console-socket")
			       : 0;
	if (!job->process->console_size)
		relay_copy_size(master);
	job->fd[FD_TERMINAL] = take_fd(&master);
	return 0;
}

static const char *listener_message(struct job *job)
{
	struct json_writer *out = json_writer_new(job->arena, JSON_ONE_LINE);
	const char *metadata = job->spec->seccomp->listener_metadata;

	json_open_object(out, NULL);
	json_put_string(out, "ociVersion", OCI_VERSION);
	json_open_array(out, "fds");
	json_put_string(out, NULL, "seccompFd");
	json_close_array(out);
	json_put_i64(out, "pid", job->workload);
	if (metadata)
		json_put_string(out, "metadata", metadata);
	hook_state_put(out, "state", job->container, job->is_exec ? STATUS_RUNNING : STATUS_CREATING,
		       job->container->record.first.pid);
	json_close_object(out);
	return json_writer_finish(out).data;
}

static int pass_listener(struct job *job, int listener, struct error *err)
{
	if (job->filter.counts && send_with_fd(job->fd[FD_OUTBOX], "", 1, listener) < 0)
		return FAIL_ERRNO(err, "give the seccomp listener to the init");
	if (job->filter.notifies &&
	    send_to_socket(job->spec->seccomp->listener_path, listener_message(job), listener, err) < 0)
		return FAIL_WITHIN(err, "linux.seccomp.listenerPath");
	return 0;
}

int step_await_ready(struct job *job, struct error *err)
{
	struct received ready;

	if ((job->process->terminal && take_terminal(job, err) < 0) ||
	    job_await(job, MESSAGE_READY, &ready, err) < 0)
		return -1;

	AUTO_CLOSE int listener = ready.fd;
	job->workload = ready.sender;
	if (pass_listener(job, listener, err) < 0)
		return -1;
	return job->watch.has_init && !job->init_ready ? job_await(job, MESSAGE_INIT_READY, &ready, err) : 0;
}

int step_schedule(struct job *job, struct error *err)
{
	if (job->is_exec && affinity_set(job->process->final_cpus, job->workload, err) < 0)
		return -1;
	return attributes_schedule(job->process, job->workload, err);
}

/* With no sbx in the foreground, a process of its own bounds the output: a slow reader must not hold up a
 * deadline. */
static int start_output_relay(struct job *job, struct error *err)
{
	struct relay relay = {
		.watch = &job->watch,
		.signals = -1,
		.terminal = -1,
		.out = job->fd[FD_RELAYED_OUT],
		.err = job->fd[FD_RELAYED_ERR],
		.extra = -1,
	};
	int keep[] = { STDOUT_FILENO, STDERR_FILENO, relay.out, relay.err, job->watch.pidfd };

	watch_close_cgroups(&job->watch);

	pid_t pid = process_fork_helper("sbx-output", keep, ARRAY_LEN(keep), err);
	if (pid == 0) {
		relay_run(&relay);
		_exit(0);
	}
	return pid < 0 || (job->watch.output_relay = process_open(pid, err)) < 0 ? -1 : 0;
}

int step_start_watcher(struct job *job, struct error *err)
{
	struct watch *watch = &job->watch;
	bool foreground = job->launch.foreground;
	AUTO_CLOSE int lifeline = take_fd(&job->fd[FD_LIFELINE]);
	AUTO_CLOSE int caller = -1;

	/* In the foreground sbx concludes the run itself. A watcher is for what must hold if it is killed. */
	bool must_hold =
		job->is_exec || watch_has_deadline(watch) || watch->report_fd >= 0 || watch->audit_log;
	if (!job->watched || (foreground && !must_hold))
		return 0;
	if (foreground && (caller = process_open(getpid(), err)) < 0)
		return -1;
	if (!foreground && job->fd[FD_RELAYED_OUT] >= 0 && start_output_relay(job, err) < 0)
		return -1;
	job->watcher = watcher_start(watch, lifeline, caller, err);
	return job->watcher < 0 ? -1 : 0;
}

/* The pid file comes last, as engines take it for the sign of success. */
int step_announce(struct job *job, struct error *err)
{
	const struct launch *launch = &job->launch;
	const char *pid = arena_printf(job->arena, "%d", job->child);

	if (!text_empty(launch->pidfd_socket) &&
	    send_to_socket(launch->pidfd_socket, job->is_exec ? "setns" : "standard", job->watch.pidfd, err) <
		    0)
		return FAIL_WITHIN(err, "--pidfd-socket");
	if (!text_empty(launch->pid_file) &&
	    file_replace(AT_FDCWD, launch->pid_file, 0644, pid, strlen(pid), err) < 0)
		return FAIL_WITHIN(err, "--pid-file");
	job->announced = true;
	return 0;
}
