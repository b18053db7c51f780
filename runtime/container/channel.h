/* The handshake between sbx and its child. Messages have one size, and each side accepts only the next one.
 */
#pragma once

#include "runtime/base/error.h"

#include <sys/types.h>

enum message_type {
	MESSAGE_CLOSED, /* never sent: the other side has executed a program, or died */
	MESSAGE_ERROR,
	MESSAGE_BORN,       /* from the child of a joiner */
	MESSAGE_GO,         /* the cgroup and the ID maps are there */
	MESSAGE_SEALED,     /* so is the copy of the binary, if the child is to adopt that itself */
	MESSAGE_MOUNTED,    /* the hooks may run */
	MESSAGE_RESUME,     /* they have */
	MESSAGE_TERMINAL,   /* carries a pty's master */
	MESSAGE_INIT_READY, /* the init has given up its privileges */
	MESSAGE_READY,      /* all is applied; may carry a seccomp listener */
	MESSAGE_COMMIT,     /* the container is on record, and may outlive its parent */
};

struct message {
	enum message_type type;
	struct error error;
};

struct received {
	enum message_type type;
	pid_t sender; /* as the kernel tells, in the receiver's PID namespace */
	int fd;       /* or -1 */
};

MUST_CHECK int channel_make(int *parent, int *child, struct error *err);

/* From now on, a wait for a message fails after that long. */
MUST_CHECK int channel_limit_waits(int channel, time_t seconds, struct error *err);

/* fd may be -1. Without one this is a plain write, which any useful filter allows. */
MUST_CHECK int channel_send(int channel, enum message_type type, int fd, struct error *err);

/* Child: tells the parent, and exits. */
__attribute__((noreturn)) void channel_fail(int channel, const struct error *err);

/* With a plain read, so it serves a FIFO too. An error that arrives becomes err. */
MUST_CHECK int channel_expect(int channel, enum message_type type, struct error *err);

/* With what the message carries. An error that arrives becomes err. */
MUST_CHECK int channel_receive(int channel, struct received *received, struct error *err);

/* Parent, after a failure of its own: if the child failed first, that was the cause. */
void channel_take_error(int channel, struct error *err);
