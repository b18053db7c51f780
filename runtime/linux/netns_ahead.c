#include "runtime/linux/netns_ahead.h"

#include "runtime/linux/process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)32 * 1024)

struct netns_ahead {
	pid_t maker;
	char *stack;
	int fd, code;
};

/* Shares the caller's memory and descriptors, so it makes two bare system calls and nothing else. */
static int make(void *context)
{
	struct netns_ahead *ahead = context;

	if (syscall(SYS_unshare, CLONE_NEWNET) == 0)
		ahead->fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	if (ahead->fd < 0)
		ahead->code = errno;
	return 0;
}

int netns_ahead_start(struct arena *arena, struct netns_ahead **started, struct error *err)
{
	struct netns_ahead *ahead = ARENA_NEW(arena, struct netns_ahead);

	/* Not from the arena, which would touch every page of it. */
	*ahead = (struct netns_ahead){ .stack = malloc(STACK_SIZE), .fd = -1, .code = ECHILD, .maker = -1 };
	if (ahead->stack)
		ahead->maker =
			clone(make, ahead->stack + STACK_SIZE, CLONE_VM | CLONE_FILES | SIGCHLD, ahead);
	if (ahead->maker < 0) {
		error_set(err, errno, "start a process");
		free(ahead->stack);
		return -1;
	}
	*started = ahead;
	return 0;
}

int netns_ahead_finish(struct netns_ahead **finished, struct error *err)
{
	struct netns_ahead *ahead = *finished;

	*finished = NULL;
	process_reap(ahead->maker);
	free(ahead->stack);
	return ahead->fd < 0 ? FAIL_CODE(err, ahead->code, "linux.namespaces: make the network namespace")
			     : ahead->fd;
}
