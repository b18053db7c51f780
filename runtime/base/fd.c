#include "runtime/base/fd.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(MAX_FDS_IN_MESSAGE * sizeof(int))];
};

void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

void close_fds(int *fds, size_t count)
{
	while (count > 0)
		close_fd(&fds[--count]);
}

void clear_fds(int *fds, size_t count)
{
	while (count > 0)
		fds[--count] = -1;
}

bool raise_descriptor_limit(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max &&
	       setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0;
}

int write_all(int fd, const void *data, size_t length)
{
	for (const char *rest = data; length > 0;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, rest, length));

		if (written < 0)
			return -1;
		rest += written;
		length -= (size_t)written;
	}
	return 0;
}

static int compare_descriptors(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int close_others(int first, int *keep, size_t count)
{
	if (count > 0)
		qsort(keep, count, sizeof(*keep), compare_descriptors);
	for (size_t i = 0; i < count; i++) {
		if (keep[i] < first)
			continue;
		if (keep[i] > first && close_range((unsigned)first, (unsigned)keep[i] - 1, 0) < 0)
			return -1;
		first = keep[i] + 1;
	}
	return close_range((unsigned)first, ~0U, 0);
}

int make_pipe(int *reader, int *writer, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return FAIL_ERRNO(err, "pipe");
	*reader = ends[0];
	*writer = ends[1];
	return 0;
}

int make_socket_pair(int type, int *one, int *other, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return FAIL_ERRNO(err, "socketpair");
	*one = ends[0];
	*other = ends[1];
	return 0;
}

/* Through the descriptor, as sun_path is short. With no name, the descriptor is the socket's own file. */
static int unix_open(int dir, const char *name, int type, bool binds)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *place = (const struct sockaddr *)&address;
	AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d%s%s", dir, *name ? "/" : "",
		 name);
	if (fd < 0 || (binds ? bind(fd, place, sizeof(address)) : connect(fd, place, sizeof(address))) < 0)
		return -1;
	return take_fd(&fd);
}

int unix_bind_at(int dir, const char *name, int type)
{
	return unix_open(dir, name, type, true);
}

int unix_connect_at(int dir, const char *name, int type)
{
	return unix_open(dir, name, type, false);
}

int unix_send(const char *path, const char *text, int fd, struct error *err)
{
	AUTO_CLOSE int file = open(path, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int socket = file < 0 ? -1 : unix_connect_at(file, "", SOCK_STREAM);

	if (socket < 0)
		return FAIL_ERRNO(err, "connect to %s", path);
	return send_with_fds(socket, text, strlen(text), &fd, 1) < 0 ? FAIL_ERRNO(err, "send to %s", path)
								     : 0;
}

int send_with_fds(int socket, const void *data, size_t length, const int *fds, size_t count)
{
	union control control = { .header = { CMSG_LEN(count * sizeof(*fds)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec payload = { (void *)data, length };
	struct msghdr message = { .msg_iov = &payload, .msg_iovlen = 1 };

	if (count > 0) {
		memcpy(CMSG_DATA(&control.header), fds, count * sizeof(*fds));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(*fds));
	}

	ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
	/*
	 * What all of a user's processes have in flight, rootless sandboxes too, counts against this limit.
	 */
	if (sent < 0 && errno == ETOOMANYREFS && raise_descriptor_limit())
		sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
	return sent < 0 ? -1 : write_all(socket, (const char *)data + sent, length - (size_t)sent);
}

ssize_t receive_with_fds(int socket, void *data, size_t length, int flags, struct enclosures *enclosures)
{
	union control control;
	struct iovec payload = { data, length };
	struct msghdr message = { NULL, 0, &payload, 1, &control, sizeof(control) };
	ssize_t received;

	*enclosures = (struct enclosures){ 0 };
	/*
	 * A peer that left a message unread shows as a reset, ahead of what it sent before it went. And a
	 * shortage of memory must not pass for the peer's end.
	 */
	do
		received = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
	while (received < 0 && (errno == EINTR || errno == ECONNRESET || errno == ENOMEM));
	for (struct cmsghdr *item = CMSG_FIRSTHDR(&message); received > 0 && item;
	     item = CMSG_NXTHDR(&message, item)) {
		size_t size = MIN(item->cmsg_len - CMSG_LEN(0), sizeof(enclosures->fds));

		if (item->cmsg_type == SCM_RIGHTS) {
			memcpy(enclosures->fds, CMSG_DATA(item), size);
			enclosures->count = size / sizeof(int);
		} else if (item->cmsg_type == SCM_CREDENTIALS && size == sizeof(struct ucred)) {
			memcpy(&enclosures->sender, CMSG_DATA(item) + offsetof(struct ucred, pid),
			       sizeof(pid_t));
		}
	}
	if (received <= 0 || !(message.msg_flags & MSG_CTRUNC))
		return received;
	close_fds(enclosures->fds, enclosures->count);
	enclosures->count = 0;
	errno = EMFILE;
	return -1;
}
