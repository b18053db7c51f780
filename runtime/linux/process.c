#include "runtime/linux/process.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STAT_START_TIME = 22,
	STAT_EXIT_CODE = 52
};

/* The first version of struct pidfd_info. Linux 6.15 added the exit status. */
struct pidfd_facts {
	uint64_t mask, cgroup_id;
	uint32_t ids[11];
	int32_t exit_status;
};

#define PIDFD_GET_FACTS _IOWR(0xff, 11, struct pidfd_facts)
#define PIDFD_FACT_EXIT (1U << 3)

pid_t process_clone(uint64_t flags, int cgroup, int *pidfd, struct error *err)
{
	struct clone_args args = {
		.flags = flags | (pidfd ? CLONE_PIDFD : 0) | (cgroup >= 0 ? CLONE_INTO_CGROUP : 0),
		.pidfd = (uintptr_t)pidfd,
		/* A sibling takes over the caller's exit signal, and may not name one. */
		.exit_signal = flags & CLONE_PARENT ? 0 : SIGCHLD,
		.cgroup = cgroup >= 0 ? (uint64_t)cgroup : 0,
	};
	pid_t pid = (pid_t)syscall(SYS_clone3, &args, sizeof(args));

	if (pid < 0 && (flags & CLONE_NEWUSER) && (errno == EPERM || errno == ENOSPC))
		return FAIL_ERRNO(err, "make a user namespace (`sbx doctor` says how to allow them)");
	return pid < 0 ? FAIL_ERRNO(err, "start a process") : pid;
}

static bool listed(const int *fds, size_t count, int fd)
{
	while (count > 0)
		if (fds[--count] == fd)
			return true;
	return false;
}

pid_t process_fork_helper(const char *name, int *keep, size_t count, struct error *err)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? FAIL_ERRNO(err, "start %s", name) : pid;

	setsid();
	prctl(PR_SET_NAME, name);
	if (close_others(STDERR_FILENO + 1, keep, count) < 0)
		_exit(1);

	/* A caller reads its pipes to end-of-file, so a helper must not hold them. */
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (!listed(keep, count, fd) && (null < 0 || dup2(null, fd) < 0))
			close(fd);
	close_fd(&null);
	return 0;
}

void process_conceal(const char *name)
{
	/* The kernel lays out the arguments, the environment and the executed path in that order. */
	char *first = program_invocation_name;
	size_t size = getauxval(AT_EXECFN) - (uintptr_t)first;

	memset(first, 0, size);
	snprintf(first, size, "%s", name);
	prctl(PR_SET_NAME, name);
}

int process_open_entry(pid_t pid, const char *entry, int flags, struct error *err)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, entry);

	int fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? FAIL_ERRNO(err, "%s", path) : fd;
}

int process_stat_read(pid_t pid, struct process_stat *stat, struct error *err)
{
	AUTO_CLOSE int fd = process_open_entry(pid, "stat", O_RDONLY, err);
	char line[1280] = { 0 };

	if (fd < 0)
		return -1;
	if (read(fd, line, sizeof(line) - 1) < 0)
		return FAIL_ERRNO(err, "/proc/%d/stat", pid);

	/* The name is the second field. It is in parentheses, and may hold anything. */
	char *rest = strrchr(line, ')');
	for (size_t field = 2; field < ARRAY_LEN(stat->field); field++) {
		if (!rest)
			return FAIL(err, "/proc/%d/stat has no field %zu", pid, field);
		stat->field[field] = strtoull(strsep(&rest, " "), NULL, 10);
	}
	return 0;
}

int process_identify(pid_t pid, struct identity *identity, struct error *err)
{
	struct process_stat stat;

	if (process_stat_read(pid, &stat, err) < 0)
		return -1;
	*identity = (struct identity){ pid, stat.field[STAT_START_TIME] };
	return 0;
}

int boot_id_read(struct arena *arena, const char **id, struct error *err)
{
	struct bytes content;

	if (file_read(arena, AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, &content, err) < 0)
		return -1;
	content.data[strcspn(content.data, "\n")] = '\0';
	*id = content.data;
	return 0;
}

int process_open(pid_t pid, struct error *err)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	return pidfd < 0 ? FAIL_ERRNO(err, "open process %d", pid) : pidfd;
}

int process_reopen(const struct identity *identity, struct error *err)
{
	/* The pidfd comes first: whatever is checked after it is true of the process that it holds. */
	AUTO_CLOSE int pidfd = process_open(identity->pid, err);
	struct identity found;

	if (pidfd >= 0 && process_identify(identity->pid, &found, err) == 0) {
		if (found.start_time == identity->start_time)
			return take_fd(&pidfd);
	} else if (err->code != ENOENT && err->code != EINVAL) {
		return -1;
	}
	return FAIL_CODE(err, ESRCH, "process %d", identity->pid);
}

int process_signal(int pidfd, int signal)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0);
}

bool process_ends_within(int pidfd, int milliseconds)
{
	struct pollfd ended = { .fd = pidfd, .events = POLLIN };

	return pidfd < 0 || TEMP_FAILURE_RETRY(poll(&ended, 1, milliseconds)) > 0;
}

int process_reap(pid_t child)
{
	int status = 0;

	return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 ? -1 : status;
}

void process_dismiss(pid_t *child)
{
	/* The number of a child is safe to use until it is reaped. */
	if (*child > 0) {
		kill(*child, SIGKILL);
		process_reap(*child);
	}
	*child = 0;
}

int process_peek_status(int pidfd, pid_t pid)
{
	struct pidfd_facts facts = { .mask = PIDFD_FACT_EXIT };
	struct error ignored;
	struct process_stat stat;

	/* /proc tells until the process is reaped, and the pidfd from then on. */
	if (process_stat_read(pid, &stat, &ignored) == 0 && process_signal(pidfd, 0) == 0)
		return (int)stat.field[STAT_EXIT_CODE];
	return ioctl(pidfd, PIDFD_GET_FACTS, &facts) == 0 && (facts.mask & PIDFD_FACT_EXIT)
		       ? facts.exit_status
		       : -1;
}

void signals_reset(void)
{
	/* The raw call, as the C library hides two signals that a caller may have ignored. */
	const uint64_t default_action[4] = { 0 };
	sigset_t none;

	for (int signal = 1; signal < NSIG; signal++)
		syscall(SYS_rt_sigaction, signal, default_action, NULL, sizeof(uint64_t));
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
