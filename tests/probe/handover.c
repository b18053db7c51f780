/* The far ends of what a runtime hands over or passes on: a pidfd, a keyring, and systemd's notifications. */
#include "tests/probe/probe.h"

#include <linux/keyctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static int pidfd(char **args)
{
	char text[64], path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", receive_fd(args[0], text, sizeof(text)));

	FILE *info = fopen(path, "re");
	while (info && fgets(text, sizeof(text), info))
		if (strncmp(text, "Pid:\t", 5) == 0)
			fputs(text + 5, stdout);
	return !info || fclose(info) != 0;
}

static int keyring(char **args)
{
	(void)args;
	printf("%ld\n",
	       must(syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_SESSION_KEYRING, 0), "keyctl"));
	return 0;
}

static int notify_socket(int (*attach)(int, const struct sockaddr *, socklen_t))
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	int fd = (int)must(socket(AF_UNIX, SOCK_DGRAM, 0), "socket");

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path ? path : "");
	must(attach(fd, (struct sockaddr *)&address, sizeof(address)), "NOTIFY_SOCKET");
	return fd;
}

static int notify(char **args)
{
	return outcome(write(notify_socket(connect), args[0], strlen(args[0])));
}

/* A descriptor that comes with a message is dropped, which is all that a BARRIER asks for. */
static int notifications(char **args)
{
	int fd = notify_socket(bind);
	char text[4096];

	(void)args;
	for (ssize_t length; (length = read(fd, text, sizeof(text))) >= 0;)
		printf("%.*s\n", (int)length, text);
	return 1;
}

const struct command handover_commands[] = {
	{ "pidfd", "SOCKET", 1, pidfd, "takes a pidfd on a socket and prints the ID of its process" },
	{ "keyring", "", 0, keyring, "prints the ID of the session keyring" },
	{ "notify", "TEXT", 1, notify, "sends TEXT to $NOTIFY_SOCKET" },
	{ "notifications", "", 0, notifications, "listens on $NOTIFY_SOCKET and prints what arrives" },
	{ 0 },
};
