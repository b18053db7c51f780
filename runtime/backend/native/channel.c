#include "runtime/backend/native/channel.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int channel_send(int channel, struct message message, int fd, struct error *err)
{
	if (send_with_fds(channel, &message, sizeof(message), &fd, fd >= 0) < 0)
		return FAIL_ERRNO(err, "the container's process has gone");
	return 0;
}

void channel_fail(int channel, const struct error *err)
{
	struct message message = { .type = MESSAGE_ERROR, .error.code = err->code };

	/* Field by field, so that no stale bytes of the stack go with it. */
	memcpy(message.error.step, err->step, strnlen(err->step, sizeof(err->step)));
	memcpy(message.error.message, err->message, strnlen(err->message, sizeof(err->message)));
	_exit(write_all(channel, &message, sizeof(message)) < 0 ? 2 : 1);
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
	return message_error(message, err) ? -1 : 0;
}

int channel_expect(int channel, enum message_type type, struct error *err)
{
	struct message message;
	ssize_t length;

	/* A peer that left a message unread shows as a reset, ahead of what it sent before it went. */
	do
		length = read(channel, &message, sizeof(message));
	while (length < 0 && (errno == EINTR || errno == ECONNRESET));
	if (check_message(&message, length, err) < 0)
		return -1;
	return message.type == type
		       ? 0
		       : FAIL(err, "the handshake broke off: message %d in place of %d", message.type, type);
}

int channel_receive(int channel, struct message *message, struct enclosures *enclosures, struct error *err)
{
	if (check_message(message, receive_with_fds(channel, message, sizeof(*message), 0, enclosures),
			  err) == 0)
		return 0;
	close_fds(enclosures->fds, enclosures->count);
	return -1;
}

void channel_take_error(int channel, struct error *err)
{
	struct enclosures enclosures;
	struct message message;

	while (receive_with_fds(channel, &message, sizeof(message), MSG_DONTWAIT, &enclosures) ==
	       sizeof(message)) {
		close_fds(enclosures.fds, enclosures.count);
		if (message_error(&message, err))
			return;
	}
}
