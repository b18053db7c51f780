/*
 * The master side of a terminal. It copies what appears to stdout, without carriage returns, while it follows
 * steps: `expect TEXT`, `send TEXT` and `resize ROWS COLUMNS`. Then it reads on until the terminal closes.
 */
#include "tests/probe/probe.h"

#include <err.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS (120 * 1000)

/* Returns the next character shown, or EOF. */
static int next_character(int master)
{
	struct pollfd ready = { .fd = master, .events = POLLIN };
	unsigned char character;

	do {
		if (must(poll(&ready, 1, PATIENCE_MS), "poll") == 0)
			errx(2, "the terminal has gone quiet");
		if (read(master, &character, 1) != 1)
			return EOF;
	} while (character == '\r');
	return putchar(character);
}

static void expect(int master, const char *text)
{
	char window[256] = "";
	size_t length = strlen(text);

	if (length >= sizeof(window))
		errx(2, "too long: %s", text);
	while (memcmp(window, text, length) != 0) {
		int character = next_character(master);

		if (character == EOF)
			errx(2, "the terminal closed without showing: %s", text);
		memmove(window, window + 1, length - 1);
		window[length - 1] = (char)character;
	}
}

static void follow(int master, char **step)
{
	while (step[0] && strcmp(step[0], "--") != 0) {
		if (step[1] && strcmp(step[0], "expect") == 0) {
			expect(master, step[1]);
		} else if (step[1] && strcmp(step[0], "send") == 0) {
			must(write(master, step[1], strlen(step[1])), "write");
		} else if (step[1] && step[2] && strcmp(step[0], "resize") == 0) {
			struct winsize size = { .ws_row = number(step[1]), .ws_col = number(step[2]) };

			must(ioctl(master, TIOCSWINSZ, &size), "TIOCSWINSZ");
			step++;
		} else {
			errx(2, "not a step: %s", step[0]);
		}
		step += 2;
	}
	while (next_character(master) != EOF)
		;
}

static int pty(char **args)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };
	char **command = args;
	int master, status;

	while (*command && strcmp(*command++, "--") != 0)
		;
	if (!*command)
		errx(2, "no command after --");
	if (must(forkpty(&master, NULL, NULL, &size), "forkpty") == 0)
		must(execvp(command[0], command), command[0]);
	follow(master, args);
	must(wait(&status), "wait");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int receive_fd(const char *path, char *text, size_t text_size)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = (int)must(socket(AF_UNIX, SOCK_STREAM, 0), "socket"), fd;
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = { 0 };
	struct iovec data = { text, text_size - 1 };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof(control)
	};

	/* The path appears only once it takes connections, so a test can wait for it. */
	snprintf(address.sun_path, sizeof(address.sun_path), "%s~", path);
	must(bind(listener, (struct sockaddr *)&address, sizeof(address)), path);
	must(listen(listener, 1), "listen");
	must(rename(address.sun_path, path), path);
	text[must(recvmsg((int)must(accept(listener, NULL, NULL), "accept"), &message, 0), "recvmsg")] = '\0';
	if (control.header.cmsg_type != SCM_RIGHTS)
		errx(2, "no descriptor came to %s", path);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static int console(char **args)
{
	char name[4096];

	follow(receive_fd(args[0], name, sizeof(name)), args + 1);
	return 0;
}

const struct command terminal_commands[] = {
	{ "pty", "[expect TEXT|send TEXT|resize ROWS COLUMNS]... -- COMMAND...", 2, pty,
	  "runs COMMAND on a new 24x80 terminal, follows the steps, and exits as COMMAND does" },
	{ "console", "SOCKET [STEP]...", 1, console,
	  "takes a terminal on a console socket and follows the steps" },
	{ 0 },
};
