#include "runtime/base/fd.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union one_descriptor {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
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

int unix_connect(const char *path, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int target = -1;

	if (strlen(path) < sizeof(address.sun_path)) {
		memcpy(address.sun_path, path, strlen(path));
	} else {
		target = open(path, O_PATH | O_CLOEXEC);
		if (target < 0)
			return FAIL_ERRNO(err, "%s", path);
		snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", target);
	}

	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return FAIL_ERRNO(err, "connect to %s", path);
	return take_fd(&fd);
}

int send_with_fd(int socket, const void *data, size_t length, int fd)
{
	union one_descriptor control = {
		.header = { .cmsg_len = CMSG_LEN(sizeof(fd)),
			    .cmsg_level = SOL_SOCKET,
			    .cmsg_type = SCM_RIGHTS },
	};
	struct iovec payload = { (void *)data, length };
	struct msghdr message = { .msg_iov = &payload, .msg_iovlen = 1 };

	if (fd >= 0) {
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}

	ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
	return sent < 0 ? -1 : write_all(socket, (const char *)data + sent, length - (size_t)sent);
}

ssize_t receive_with_fd(int socket, void *data, size_t length, int *fd)
{
	union one_descriptor control = { 0 };
	struct iovec payload = { data, length };
	/* CMSG_LEN, not the padded size: the padding would admit a second descriptor. */
	struct msghdr message = {
		.msg_iov = &payload,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(*fd)),
	};
	ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

	*fd = -1;
	if (received >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(*fd)))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return received;
}
