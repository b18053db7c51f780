/*
 * One service of the host's, made to appear on a sandbox's loopback. A process of its own accepts
 * connections there and copies their bytes, which it never interprets.
 */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/vec.h"

#include <sys/socket.h>

/* Where a Unix socket appears, as it has no port of its own. */
#define GATEWAY_DEFAULT_PORT 8080

struct gateway_address {
	struct sockaddr_storage address;
	socklen_t length;
};

struct gateway {
	uint16_t port;    /* on 127.0.0.1 in the sandbox */
	const char *path; /* of a Unix socket, or NULL */
	VEC(struct gateway_address) addresses;
	pid_t relay;  /* once it is started */
	int lifeline; /* the socket whose closing ends that */
};

/*
 * Reads HOST:PORT, [IPV6]:PORT, or the path of a Unix socket, which has a slash or no colon.
 * Looks the name up, so it belongs before the container is made.
 */
MUST_CHECK int gateway_resolve(struct arena *arena, const char *text, struct gateway *gateway,
			       struct error *err);

/*
 * Between create and start. listener is a non-blocking socket that is bound to the port inside.
 * The relay holds no privilege and dies with the calling thread.
 */
MUST_CHECK int gateway_start(struct arena *arena, struct gateway *gateway, int listener, struct error *err);

/* After a resolve, once the sandbox has ended: lets what it sent arrive, for a second at most, and reaps. */
void gateway_stop(struct gateway *gateway);
