#include "runtime/container/channel.h"

#include "runtime/base/fd.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int channel_make(int *parent, int *child, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return FAIL_ERRNO(err, "socketpair");
	*parent = ends[0];
	*child = ends[1];
	if (setsockopt(*parent, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0)
		return FAIL_ERRNO(err, "SO_PASSCRED");
	return 0;
}

int channel_limit_waits(int channel, time_t seconds, struct error *err)
{
	const struct timeval limit = { .tv_sec = seconds };

	if (setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0)
		return FAIL_ERRNO(err, "SO_RCVTIMEO");
	return 0;
}

int channel_send(int channel, enum message_type type, int fd, struct error *err)
{
	struct message message = { .type = type };

	if ((fd < 0 ? write_all(channel, &message, sizeof(message))
		    : send_with_fd(channel, &message, sizeof(message), fd)) < 0)
		return FAIL_ERRNO(err, "the container's process has gone");
	return 0;
}

void channel_fail(int channel, const struct error *err)
{
	struct message message = { .type = MESSAGE_ERROR };

	/* Field by field, so that no stale bytes of the stack go with it. */
	message.error.code = err->code;
	memcpy(message.error.step, err->step, strnlen(err->step, sizeof(err->step)));
	memcpy(message.error.message, err->message, strnlen(err->message, sizeof(err->message)));
	_exit(write_all(channel, &message, sizeof(message)) < 0 ? 2 : 1);
}

/* A peer that left a message unread shows as a reset, ahead of what it sent before it went. */
static bool should_retry(ssize_t length)
{
	return length < 0 && (errno == EINTR || errno == ECONNRESET);
}

static int check_message(struct message *message, ssize_t length, struct error *err)
{
	if (length < 0 && errno == EAGAIN)
		return FAIL(err, "the process did not get ready in time: the container may have stopped it");
	if (length < 0)
		return FAIL_ERRNO(err, "hear from the container's process");
	if (length == 0)
		message->type = MESSAGE_CLOSED;
	else if (length != sizeof(*message))
		return FAIL(err, "a message from the container's process has the wrong size");
	if (message->type != MESSAGE_ERROR)
		return 0;
	*err = message->error;
	err->step[sizeof(err->step) - 1] = '\0';
	err->message[sizeof(err->message) - 1] = '\0';
	return -1;
}

int channel_expect(int channel, enum message_type type, struct error *err)
{
	struct message message;
	ssize_t length;

	do
		length = read(channel, &message, sizeof(message));
	while (should_retry(length));
	if (check_message(&message, length, err) < 0)
		return -1;
	return message.type == type
		       ? 0
		       : FAIL(err, "the handshake broke off: message %d in place of %d", message.type, type);
}

static void read_attachments(struct msghdr *header, struct received *received)
{
	for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
		struct ucred sender;

		if (item->cmsg_type == SCM_RIGHTS && item->cmsg_len >= CMSG_LEN(sizeof(int))) {
			memcpy(&received->fd, CMSG_DATA(item), sizeof(int));
		} else if (item->cmsg_type == SCM_CREDENTIALS && item->cmsg_len == CMSG_LEN(sizeof(sender))) {
			memcpy(&sender, CMSG_DATA(item), sizeof(sender));
			received->sender = sender.pid;
		}
	}
}

int channel_receive(int channel, struct received *received, struct error *err)
{
	union {
		struct cmsghdr aligned;
		char space[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))];
	} control;
	struct message message;
	struct iovec payload = { &message, sizeof(message) };
	struct msghdr header = {
		.msg_iov = &payload,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control.space),
	};
	ssize_t length;

	do
		length = recvmsg(channel, &header, MSG_CMSG_CLOEXEC);
	while (should_retry(length));

	*received = (struct received){ .fd = -1 };
	if (length > 0)
		read_attachments(&header, received);
	if (check_message(&message, length, err) < 0 ||
	    ((header.msg_flags & MSG_CTRUNC) && FAIL_CODE(err, EMFILE, "receive a descriptor") < 0)) {
		close_fd(&received->fd);
		return -1;
	}
	received->type = message.type;
	return 0;
}

void channel_take_error(int channel, struct error *err)
{
	struct message message;
	ssize_t length;

	do
		length = recv(channel, &message, sizeof(message), MSG_DONTWAIT);
	while (should_retry(length));
	if (length == sizeof(message) && message.type == MESSAGE_ERROR)
		check_message(&message, length, err);
}
