/* startContainer hooks. They come from the image, so they run as confined as the workload. */
#include "runtime/init/init.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/wait.h>

#define QUOTED_OUTPUT 400

__attribute__((noreturn)) static void execute(const struct order_hook *hook)
{
	static const char missing[] = "cannot execute it: no such file or directory";

	/* A group of its own, so that a timeout ends its children too. */
	if (syscall(SYS_setpgid, 0, 0) == 0 &&
	    syscall(SYS_lseek, order->fd[ORDER_HOOK_INPUT], 0L, SEEK_SET) == 0 &&
	    syscall(SYS_dup3, order->fd[ORDER_HOOK_INPUT], STDIN_FILENO, 0) >= 0 &&
	    syscall(SYS_dup3, order->fd[ORDER_HOOK_OUTPUT], STDOUT_FILENO, 0) >= 0 &&
	    syscall(SYS_dup3, order->fd[ORDER_HOOK_OUTPUT], STDERR_FILENO, 0) >= 0 &&
	    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
		syscall(SYS_execve, hook->path, hook->args, hook->env);
	syscall(SYS_write, STDERR_FILENO, missing,
		errno == ENOENT ? strlen(missing) : strlen("cannot execute it"));
	_exit(127);
}

static void await_timeout(const struct order_hook *hook, long pid)
{
	struct pollfd ended = { (int)CHECK(syscall(SYS_pidfd_open, pid, 0), hook->field), POLLIN };
	struct timespec limit = { .tv_sec = hook->timeout_seconds.value };

	if (CHECK(syscall(SYS_ppoll, &ended, 1L, &limit, NULL, 0L), hook->field) > 0)
		return;
	syscall(SYS_kill, -pid, SIGKILL);
	FAIL_SAYING(0, hook->field, ": timed out after ", decimal(hook->timeout_seconds.value), " s");
}

void hook_run(const struct order_hook *hook)
{
	static char said[QUOTED_OUTPUT + 1];
	const int output = order->fd[ORDER_HOOK_OUTPUT];
	long earlier = syscall(SYS_lseek, output, 0L, SEEK_END);
	long pid = CHECK(syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L), hook->field);
	int status = 0;

	if (pid == 0)
		execute(hook);
	if (hook->timeout_seconds.set)
		await_timeout(hook, pid);
	CHECK(syscall(SYS_wait4, pid, &status, 0, NULL), hook->field);
	if (status == 0)
		return;

	long size = syscall(SYS_lseek, output, 0L, SEEK_END);
	long length =
		syscall(SYS_pread64, output, said, (long)QUOTED_OUTPUT, MAX(earlier, size - QUOTED_OUTPUT));
	while (length > 0 && (unsigned char)said[length - 1] <= ' ')
		said[--length] = '\0';
	FAIL_SAYING(0, hook->field, WIFEXITED(status) ? ": exit status " : ": ended by signal ",
		    decimal(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status)), said[0] ? ": " : "",
		    said);
}
