/* The handshake between sbx and its child. Each side accepts only the message that it expects next. */
#pragma once

#include "runtime/base/fd.h"
#include "runtime/init/order.h"

/* fd may be -1. */
MUST_CHECK int channel_send(int channel, struct message message, int fd, struct error *err);

/* Child: tells the parent, and exits. */
__attribute__((noreturn)) void channel_fail(int channel, const struct error *err);

/* With a plain read, so it serves a FIFO too. An error that arrives becomes err. */
MUST_CHECK int channel_expect(int channel, enum message_type type, struct error *err);

/* With what the message carries. An error that arrives becomes err. */
MUST_CHECK int channel_receive(int channel, struct message *message, struct enclosures *enclosures,
			       struct error *err);

/* Parent, after a failure of its own: if the child failed first, that was the cause. */
void channel_take_error(int channel, struct error *err);
