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

/* Connects to a Unix stream socket, whose path may be longer than sun_path. */
MUST_CHECK int unix_connect(const char *path, struct error *err);

/* Sends one message, with the descriptor unless it is negative. */
MUST_CHECK int send_with_fd(int socket, const void *data, size_t length, int fd);

/* Receives one message. *fd is -1 when it carried no descriptor. */
MUST_CHECK ssize_t receive_with_fd(int socket, void *data, size_t length, int *fd);
