/* Descriptors: who closes them, whole writes, and passing them between processes. */
#pragma once

#include "runtime/base/error.h"

#include <sys/types.h>

#define AUTO_CLOSE __attribute__((cleanup(close_fd)))

/* Closes *fd unless it is negative, and sets it to -1. Leaves errno alone. */
void close_fd(int *fd);

/* Marks a change of owner. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* The functions that take no struct error return -1 with errno set. */
MUST_CHECK int write_all(int fd, const void *data, size_t length);

/* Closes every descriptor from first up, except those listed. Sorts the list; skips negative entries. */
MUST_CHECK int close_others(int first, int *keep, size_t count);

/* Makes a close-on-exec pipe, or a pair of Unix sockets of this type. */
MUST_CHECK int make_pipe(int *reader, int *writer, struct error *err);
MUST_CHECK int make_socket_pair(int type, int *one, int *other, struct error *err);

/* A Unix socket of this type, bound to or connected to a name in a directory. */
MUST_CHECK int unix_bind_at(int dir, const char *name, int type);
MUST_CHECK int unix_connect_at(int dir, const char *name, int type);

/*
 * Connects to a Unix stream socket, whose path may be longer than sun_path, and sends text with a descriptor.
 */
MUST_CHECK int unix_send(const char *path, const char *text, int fd, struct error *err);

#define MAX_FDS_IN_MESSAGE 64

/* Sends one message, with that many descriptors. */
MUST_CHECK int send_with_fds(int socket, const void *data, size_t length, const int *fds, size_t count);

/* What came with a message. */
struct enclosures {
	int fds[MAX_FDS_IN_MESSAGE];
	size_t count;
	pid_t sender; /* as the kernel tells on a socket with SO_PASSCRED, in the receiver's PID namespace */
};

/* Receives one message. If any of its descriptors was lost, closes the rest and fails with EMFILE. */
MUST_CHECK ssize_t receive_with_fds(int socket, void *data, size_t length, int flags,
				    struct enclosures *enclosures);

void close_fds(int *fds, size_t count);
/* Marks each as absent. */
void clear_fds(int *fds, size_t count);

/* Raises the soft limit on descriptors to the hard one. Returns whether that changed it. */
bool raise_descriptor_limit(void);
