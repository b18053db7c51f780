#include "runtime/watch/gateway.h"

#include "runtime/base/fd.h"
#include "runtime/base/number.h"
#include "runtime/linux/netns.h"
#include "runtime/watch/gateway_relay.h"
#include "seccomp/filter.h"

#include <fcntl.h>
#include <grp.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534
#define DRAIN_MS 1000

/* All that the relay may call. Some architectures have only ppoll. */
static const char *relay_calls[] = {
	"accept4",  "close",           "connect", "exit_group", "getsockopt", "poll",   "ppoll",
	"recvfrom", "restart_syscall", "sendto",  "setsockopt", "shutdown",   "socket",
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

	*gateway = (struct gateway){ .port = GATEWAY_DEFAULT_PORT, .relay = -1, .lifeline = -1 };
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

static int listen_inside(int target, uint16_t port, struct error *err)
{
	struct sockaddr_in at = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, { 0 } };
	AUTO_CLOSE int listener = netns_socket(target, AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (listener < 0)
		return FAIL_ERRNO(err, "reach the sandbox's network namespace");
	gateway_tune(listener);
	if (bind(listener, (struct sockaddr *)&at, sizeof(at)) < 0 ||
	    listen(listener, GATEWAY_MAX_CONNECTIONS) < 0)
		return FAIL_ERRNO(err, "listen on port %u in the sandbox", port);
	return take_fd(&listener);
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

static int drop_capabilities(void)
{
	cap_t none = cap_init();
	int result = none ? cap_set_proc(none) : -1;

	cap_free(none);
	return result;
}

static int confine(struct arena *arena, uid_t file_owner, struct error *err)
{
	struct seccomp_rule allowed = { .names = { relay_calls, ARRAY_LEN(relay_calls), 0 },
					.action = ACTION_ALLOW };
	struct seccomp_profile profile = { .default_action = ACTION_ERRNO, .rules = { &allowed, 1, 0 } };
	struct filter_request request = { .profile = &profile,
					  .allowlist = &(struct seccomp_allowlist){ 0 } };
	struct filter filter;
	sigset_t all;
	int unused;

	/* A key pressed at the terminal is meant for the sandbox. A change of ID clears the death signal. */
	sigfillset(&all);
	if (sigprocmask(SIG_SETMASK, &all, NULL) < 0 || chdir("/") < 0 || leave_root(file_owner) < 0 ||
	    drop_capabilities() < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_NAME, "sbx-gateway") < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return FAIL_ERRNO(err, "drop the relay's privileges");
	return filter_build(arena, &request, -1, &filter, err) < 0 ? -1 : filter_load(&filter, &unused, err);
}

/* The relay's process. It reports with a struct error, which is empty once it is confined. */
static _Noreturn void be_relay(struct arena *arena, struct gateway *gateway, int listener, int lifeline)
{
	struct stat status = { .st_uid = NOBODY };
	struct error err = { 0 };
	int result = gateway->path ? pin_socket_file(arena, gateway, &status, &err) : 0;
	int keep[] = { listener, lifeline, gateway->path ? result : -1 };

	if (result >= 0 && close_others(0, keep, ARRAY_LEN(keep)) < 0)
		result = FAIL_ERRNO(&err, "close the relay's descriptors");
	if (result >= 0)
		result = confine(arena, status.st_uid, &err);
	if (result >= 0)
		err = (struct error){ 0 };
	if (send(lifeline, &err, sizeof(err), MSG_NOSIGNAL) > 0 && result >= 0)
		gateway_relay(gateway, listener, lifeline);
	_exit(0);
}

int gateway_start(struct arena *arena, struct gateway *gateway, int target, struct error *err)
{
	AUTO_CLOSE int listener = listen_inside(target, gateway->port, err);
	int ends[2];

	if (listener < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return FAIL_ERRNO(err, "socketpair");
	gateway->lifeline = ends[0];

	pid_t pid = fork();
	if (pid == 0)
		be_relay(arena, gateway, listener, ends[1]);
	close_fd(&ends[1]);
	gateway->relay = pid < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
	if (gateway->relay < 0)
		return FAIL_ERRNO(err, "start the relay");
	if (TEMP_FAILURE_RETRY(recv(gateway->lifeline, err, sizeof(*err), 0)) != sizeof(*err))
		return FAIL(err, "the relay ended early");
	return err->message[0] ? -1 : 0;
}

void gateway_stop(struct gateway *gateway)
{
	struct pollfd ended = { .fd = gateway->relay, .events = POLLIN };
	siginfo_t status;

	/* Unlike a close, this is seen even if a forked process holds a copy. */
	if (gateway->lifeline >= 0)
		shutdown(gateway->lifeline, SHUT_WR);
	close_fd(&gateway->lifeline);
	if (gateway->relay < 0)
		return;
	if (poll(&ended, 1, DRAIN_MS) <= 0)
		syscall(SYS_pidfd_send_signal, gateway->relay, SIGKILL, NULL, 0);
	TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)gateway->relay, &status, WEXITED));
	close_fd(&gateway->relay);
}
