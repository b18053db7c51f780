#include "runtime/base/path.h"
#include "runtime/sandbox/internal.h"
#include "runtime/spec/customary.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DIRECTORY "notify"
#define SOCKET DIRECTORY "/notify.sock"

static const char *manager_socket(void)
{
	const char *path = getenv("NOTIFY_SOCKET");

	return text_empty(path) ? NULL : path;
}

static bool is_wanted(const struct session *session)
{
	return manager_socket() && !session->confinement.sandboxed;
}

void notify_add_mount(struct session *session, struct spec *spec)
{
	const struct container *container = session->container;

	if (!is_wanted(session) || !spec->process)
		return;
	spec_add_mount(session->arena, spec, NULL,
		       arena_printf(session->arena, "%s/%s/" DIRECTORY,
				    path_absolute(session->arena, container->runtime.root), container->id),
		       "/run/" DIRECTORY, "bind,ro,nosuid,nodev,noexec");
	VEC_PUSH(session->arena, &spec->process->env, "NOTIFY_SOCKET=/run/" SOCKET);
}

int notify_prepare(struct session *session, struct error *err)
{
	if (is_wanted(session) && mkdirat(session->container->dir, DIRECTORY, 0755) < 0)
		return FAIL_ERRNO(err, "NOTIFY_SOCKET: make its directory");
	return 0;
}

int notify_listen(const struct container *container, int *socket, struct error *err)
{
	if (!manager_socket() || faccessat(container->dir, DIRECTORY, F_OK, 0) < 0)
		return 0;
	if ((*socket = unix_bind_at(container->dir, SOCKET, SOCK_DGRAM | SOCK_NONBLOCK)) < 0 ||
	    fchmodat(container->dir, SOCKET, 0777, 0) < 0)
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
void notify_forward(int *socket, pid_t main)
{
	char lines[PIPE_BUF] = "\n";

	if (recv(*socket, lines + 1, sizeof(lines) - 2, 0) <= 0 || !strstr(lines, "\nREADY=1"))
		return;
	tell_manager("READY=1\n");
	snprintf(lines, sizeof(lines), "MAINPID=%d\n", main);
	tell_manager(lines);
	close_fd(socket);
}

void notify_await(struct container *container, int *socket)
{
	struct error ended;
	struct pollfd events[] = { { *socket, POLLIN },
				   { *socket < 0 ? -1 : container_first_pidfd(container, &ended), POLLIN } };

	while (*socket >= 0 && poll(events, ARRAY_LEN(events), events[1].fd < 0 ? 0 : -1) > 0 &&
	       events[0].revents)
		notify_forward(socket, container->record.first.pid);
}
