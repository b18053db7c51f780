#include "runtime/container/notify.h"

#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/plan/environment.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define DIRECTORY "notify"
#define SOCKET DIRECTORY "/notify.sock"

static const char *manager_socket(void)
{
	const char *path = getenv("NOTIFY_SOCKET");

	return text_empty(path) ? NULL : path;
}

static bool is_wanted(const struct job *job)
{
	return manager_socket() && !job->confinement.sandboxed;
}

void notify_plan(struct job *job)
{
	static const char *const options[] = { "bind", "ro", "nosuid", "nodev", "noexec" };
	const struct container *container = job->container;
	char cwd[PATH_MAX];

	if (!is_wanted(job))
		return;

	const char *base = container->runtime.root[0] != '/' && getcwd(cwd, sizeof(cwd)) ? cwd : "";
	struct mount_spec *mount = VEC_ADD(job->arena, &job->spec->mounts);
	mount->destination = "/run/" DIRECTORY;
	mount->source =
		arena_printf(job->arena, "%s/%s/%s/" DIRECTORY, base, container->runtime.root, container->id);
	for (size_t i = 0; i < ARRAY_LEN(options); i++)
		VEC_PUSH(job->arena, &mount->options, options[i]);
	VEC_PUSH(job->arena, &job->process->env, "NOTIFY_SOCKET=/run/" SOCKET);
}

int notify_prepare(struct job *job, struct error *err)
{
	if (is_wanted(job) && mkdirat(job->container->dir, DIRECTORY, 0755) < 0)
		return FAIL_ERRNO(err, "NOTIFY_SOCKET: make its directory");
	return 0;
}

int notify_listen(struct job *job, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int dir = job->container->dir;

	if (!manager_socket() || faccessat(dir, DIRECTORY, F_OK, 0) < 0)
		return 0;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SOCKET, dir);
	job->fd[FD_NOTIFY] = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (job->fd[FD_NOTIFY] < 0 ||
	    bind(job->fd[FD_NOTIFY], (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    fchmodat(dir, SOCKET, 0777, 0) < 0)
		return FAIL_ERRNO(err, "NOTIFY_SOCKET: listen");
	return 0;
}

static void tell_manager(const char *text)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", manager_socket());

	socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(address.sun_path));
	if (address.sun_path[0] == '@')
		address.sun_path[0] = '\0';
	if (fd < 0 || sendto(fd, text, strlen(text), MSG_NOSIGNAL, (struct sockaddr *)&address, size) < 0)
		log_warning("NOTIFY_SOCKET: %s does not answer", manager_socket());
}

/* Nothing but the one word is passed on: MAINPID and the rest are not the workload's to say. */
bool notify_forward(void *context)
{
	struct job *job = context;
	char lines[PIPE_BUF] = "\n";

	if (recv(job->fd[FD_NOTIFY], lines + 1, sizeof(lines) - 2, 0) <= 0 || !strstr(lines, "\nREADY=1"))
		return true;
	tell_manager("READY=1\n");
	tell_manager(arena_printf(job->arena, "MAINPID=%d\n",
				  job->launch.foreground ? getpid() : job->container->record.first.pid));
	close_fd(&job->fd[FD_NOTIFY]);
	return false;
}

void notify_await(struct job *job)
{
	struct error ended;
	struct pollfd events[] = { { job->fd[FD_NOTIFY], POLLIN }, { -1, POLLIN } };

	if (events[0].fd < 0)
		return;
	events[1].fd = container_first_pidfd(job->container, &ended);
	while (poll(events, ARRAY_LEN(events), events[1].fd < 0 ? 0 : -1) > 0 && events[0].revents &&
	       notify_forward(job))
		;
}
