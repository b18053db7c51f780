#include "runtime/linux/net/gateway.h"

#include "runtime/base/fd.h"
#include "runtime/base/number.h"
#include "runtime/base/process.h"
#include "runtime/linux/net/gateway_relay.h"
#include "runtime/linux/process/creds.h"

#include <fcntl.h>
#include <grp.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define NOBODY 65534
#define DRAIN_MS 1000

/* All that the relay may call. */
static const struct allowed_call relay_calls[] = {
	{ SYS_accept4 },    { SYS_close },      { SYS_connect },  { SYS_exit_group },
	{ SYS_getsockopt }, { SYS_ppoll },      { SYS_recvfrom }, { SYS_restart_syscall },
	{ SYS_sendto },     { SYS_setsockopt }, { SYS_shutdown }, { SYS_socket },
};

static int open_socket_file(const char *path, struct stat *status, struct error *err)
{
	AUTO_CLOSE int file = open(path, O_PATH | O_CLOEXEC);

	if (file < 0 || fstat(file, status) < 0)
		return FAIL_ERRNO(err, "%s", path);
	return S_ISSOCK(status->st_mode) ? take_fd(&file) : FAIL(err, "%s: not a socket", path);
}

static int look_up(struct arena *arena, const char *host, const char *port, struct gateway *gateway,
		   struct error *err)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	uint64_t number;

	if (parse_u64(port, UINT16_MAX, &number, err) < 0 || number == 0)
		return FAIL(err, "the port must be a number from 1 to 65535");
	gateway->port = (uint16_t)number;

	int failure = getaddrinfo(host, port, &hints, &found);
	if (failure)
		return FAIL(err, "cannot find the host: %s", gai_strerror(failure));
	for (const struct addrinfo *each = found; each; each = each->ai_next) {
		struct gateway_address *to = VEC_ADD(arena, &gateway->addresses);

		to->length = each->ai_addrlen;
		memcpy(&to->address, each->ai_addr, each->ai_addrlen);
	}
	freeaddrinfo(found);
	return 0;
}

int gateway_resolve(struct arena *arena, const char *text, struct gateway *gateway, struct error *err)
{
	const char *colon = strrchr(text, ':');
	struct stat status;

	*gateway = (struct gateway){ .port = GATEWAY_DEFAULT_PORT, .lifeline = -1 };
	if (strstr(text, "://"))
		return FAIL(err, "%s: expected HOST:PORT or the path of a Unix socket, not a URL", text);
	if (!strpbrk(text, ":/") && access(text, F_OK) < 0)
		return FAIL(err, "%s: expected HOST:PORT or the path of a Unix socket", text);
	if (!colon || strchr(text, '/')) {
		AUTO_CLOSE int file = open_socket_file(text, &status, err);

		gateway->path = text;
		return file < 0 ? -1 : 0;
	}

	size_t length = (size_t)(colon - text), bracket = length > 2 && text[0] == '[' && colon[-1] == ']';
	const char *host = arena_copy(arena, text + bracket, length - 2 * bracket);

	if (length == 0 || (!bracket && strchr(host, ':')))
		return FAIL(err, "%s: expected HOST:PORT, with an IPv6 address in brackets", text);
	return look_up(arena, host, colon + 1, gateway, err) < 0 ? FAIL_WITHIN(err, "%s", text) : 0;
}

/* Through a descriptor the relay needs no right to the directories above, and no link can redirect it. */
static int pin_socket_file(struct arena *arena, struct gateway *gateway, struct stat *status,
			   struct error *err)
{
	int file = open_socket_file(gateway->path, status, err);
	struct gateway_address *to = VEC_ADD(arena, &gateway->addresses);
	struct sockaddr_un *address = (struct sockaddr_un *)&to->address;

	address->sun_family = AF_UNIX;
	snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d", file);
	to->length = sizeof(*address);
	return file < 0 ? -1 : file;
}

/*
 * A service sees the relay as nobody. Only the file system sees it as file_owner, so that it may
 * connect to a private socket. Where nobody is not mapped, root is an ordinary user of the host.
 */
static int leave_root(uid_t file_owner)
{
	if (geteuid() != 0)
		return 0;
	if (setresgid(NOBODY, NOBODY, NOBODY) < 0)
		return errno == EINVAL ? 0 : -1;
	if (setgroups(0, NULL) < 0 || setresuid(NOBODY, NOBODY, file_owner) < 0)
		return -1;
	setfsuid(file_owner);
	return 0;
}

/* A change of ID clears the death signal, so that comes after. */
static int confine(uid_t file_owner, struct error *err)
{
	if (chdir("/") < 0 || leave_root(file_owner) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return FAIL_ERRNO(err, "drop the relay's privileges");
	return privileges_drop(0, relay_calls, ARRAY_LEN(relay_calls), err);
}

/* The relay's process. It reports with a struct error, which is empty once it is confined. */
static _Noreturn void be_relay(struct arena *arena, struct gateway *gateway, int listener, int lifeline)
{
	struct stat status = { .st_uid = NOBODY };
	struct error err = { 0 };
	bool confined = (!gateway->path || pin_socket_file(arena, gateway, &status, &err) >= 0) &&
			confine(status.st_uid, &err) == 0;

	if (send(lifeline, &err, sizeof(err), MSG_NOSIGNAL) > 0 && confined)
		gateway_relay(gateway, listener, lifeline);
	_exit(0);
}

int gateway_start(struct arena *arena, struct gateway *gateway, int listener, struct error *err)
{
	AUTO_CLOSE int far_end = -1;

	gateway_tune(listener);
	if (listen(listener, GATEWAY_MAX_CONNECTIONS) < 0)
		return FAIL_ERRNO(err, "listen on port %u in the sandbox", gateway->port);
	if (make_socket_pair(SOCK_SEQPACKET, &gateway->lifeline, &far_end, err) < 0)
		return -1;
	gateway->relay = process_spawn_helper("sbx-gateway", (int[]){ listener, far_end }, 2, err);
	if (gateway->relay == 0)
		be_relay(arena, gateway, listener, far_end);
	close_fd(&far_end);
	if (gateway->relay < 0)
		return -1;
	if (TEMP_FAILURE_RETRY(recv(gateway->lifeline, err, sizeof(*err), 0)) != sizeof(*err))
		return FAIL(err, "the relay ended early");
	return err->message[0] ? -1 : 0;
}

void gateway_stop(struct gateway *gateway)
{
	/*
	 * Unlike a close, this is seen even if a forked process holds a copy. The relay's end closes as it
	 * exits.
	 */
	if (gateway->relay > 0 && shutdown(gateway->lifeline, SHUT_WR) == 0)
		poll(&(struct pollfd){ gateway->lifeline, POLLIN }, 1, DRAIN_MS);
	close_fd(&gateway->lifeline);
	process_dismiss(&gateway->relay);
}
