#include "runtime/linux/netns.h"

#include "runtime/base/fd.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define VISITOR_STACK (32 * 1024)

struct visit {
	int target;
	const char *file; /* NULL for a socket */
	int family, type, protocol;
	int result, code;
};

/* A caller who is not root gains the right to enter from the user namespace that owns the target. */
static int enter(int target)
{
	if (setns(target, CLONE_NEWNET) == 0)
		return 0;
	if (errno != EPERM)
		return -1;

	AUTO_CLOSE int owner = ioctl(target, NS_GET_USERNS);
	if (owner < 0 ? setns(target, CLONE_NEWUSER | CLONE_NEWNET) < 0
		      : setns(owner, CLONE_NEWUSER) < 0 || setns(target, CLONE_NEWNET) < 0) {
		errno = EPERM;
		return -1;
	}
	return 0;
}

static int open_inside(const struct visit *visit)
{
	AUTO_CLOSE int self = visit->file ? open("/proc/self", O_PATH | O_CLOEXEC) : -1;

	if ((visit->file && self < 0) || enter(visit->target) < 0)
		return -1;
	if (visit->file)
		return openat(self, visit->file, O_RDONLY | O_CLOEXEC);
	return socket(visit->family, visit->type | SOCK_CLOEXEC, visit->protocol);
}

static int visitor(void *argument)
{
	struct visit *visit = argument;

	visit->result = open_inside(visit);
	visit->code = errno;
	return 0;
}

/*
 * There is no way back from a user namespace, so a process of its own makes the visit. It shares
 * the caller's memory and descriptors, the caller sleeps until it ends, and it sends no SIGCHLD.
 */
static int run_visit(struct visit *visit)
{
	_Alignas(16) char stack[VISITOR_STACK];

	visit->result = -1;
	visit->code = EINTR;

	pid_t pid = clone(visitor, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | CLONE_FILES, visit);
	if (pid < 0)
		return -1;
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, __WCLONE));
	errno = visit->code;
	return visit->result;
}

int netns_socket(int target, int family, int type, int protocol)
{
	return run_visit(
		&(struct visit){ .target = target, .family = family, .type = type, .protocol = protocol });
}

int netns_proc_file(int target, const char *name)
{
	return run_visit(&(struct visit){ .target = target, .file = name });
}
