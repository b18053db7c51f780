#include "runtime/linux/command.h"

#include "runtime/base/fd.h"
#include "runtime/linux/process.h"

#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUOTED_OUTPUT 400

__attribute__((noreturn)) static void execute(const struct command *command, int input, int output,
					      pid_t parent)
{
	const char *only_path[] = { command->path, NULL };
	char *const *args = (char *const *)(command->args.len ? command->args.at : only_path);
	char *const *env = command->env.len ? (char *const *)command->env.at : environ;
	struct error err;

	signals_reset();
	/* A group of its own, so that a timeout ends its children too. */
	setpgid(0, 0);
	if (command->cwd && chdir(command->cwd) < 0)
		errno = 0;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && dup2(input, STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
		closefrom(STDERR_FILENO + 1);
		(command->searched ? execvpe : execve)(command->path, args, env);
	}
	error_set(&err, errno, "cannot execute it");
	_exit(write_all(STDERR_FILENO, err.message, strlen(err.message)) < 0 ? 126 : 127);
}

static int await_end(const struct command *command, pid_t pid, struct error *err)
{
	if (!command->timeout_seconds.set && command->abort_fd < 0)
		return 0;

	AUTO_CLOSE int pidfd = process_open(pid, err);
	struct pollfd ends[] = { { .fd = pidfd, .events = POLLIN },
				 { .fd = command->abort_fd, .events = POLLIN } };
	struct timespec limit = { .tv_sec = command->timeout_seconds.value };

	if (pidfd < 0)
		return -1;
	if (TEMP_FAILURE_RETRY(
		    ppoll(ends, ARRAY_LEN(ends), command->timeout_seconds.set ? &limit : NULL, NULL)) < 0)
		return FAIL_ERRNO(err, "wait");
	if (ends[0].revents)
		return 0;
	if (ends[1].revents)
		return FAIL(err, "the container ended first");
	return FAIL(err, "timed out after %u s", command->timeout_seconds.value);
}

static int describe_failure(int status, int output, struct error *err)
{
	char said[QUOTED_OUTPUT + 1] = { 0 };
	off_t size = lseek(output, 0, SEEK_END);
	ssize_t length = pread(output, said, QUOTED_OUTPUT, MAX(size - QUOTED_OUTPUT, 0));

	while (length > 0 && isspace((unsigned char)said[length - 1]))
		said[--length] = '\0';
	return FAIL(err, "%s %d%s%s", WIFEXITED(status) ? "exit status" : "ended by signal",
		    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), said[0] ? ": " : "", said);
}

int command_run(const struct command *command, struct error *err)
{
	/* Files, not pipes: a program that reads or closes neither can then never block sbx. */
	AUTO_CLOSE int input = memfd_create("input", MFD_CLOEXEC);
	AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
	pid_t parent = getpid(), pid = -1;

	if (input >= 0 && output >= 0 && write_all(input, command->input.data, command->input.length) == 0 &&
	    lseek(input, 0, SEEK_SET) == 0)
		pid = fork();
	if (pid < 0)
		return FAIL_ERRNO(err, "start %s", command->path);
	if (pid == 0)
		execute(command, input, output, parent);

	if (await_end(command, pid, err) < 0) {
		kill(-pid, SIGKILL);
		process_dismiss(&pid);
		return FAIL_WITHIN(err, "%s", command->path);
	}

	int status = process_reap(pid);
	if (status != 0 && describe_failure(status, output, err) < 0)
		return FAIL_WITHIN(err, "%s", command->path);
	return 0;
}
