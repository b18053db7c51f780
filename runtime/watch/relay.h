/* Stands between a caller and a run until it ends: signals, a terminal, and output that is bounded. */
#pragma once

#include "runtime/watch/watch.h"

/* A descriptor that is absent is -1. The relay closes the terminal and the pipes. */
struct relay {
	struct watch *watch;
	int signals;  /* from relay_catch_signals */
	int terminal; /* a pty's master, joined to the caller's standard input and output */
	int out, err; /* pipes, copied to the caller's standard output and error */
	/* One more thing to serve. serve returns false when it has had enough. */
	int extra;
	bool (*serve)(void *context);
	void *context;
	/* The caller's child, or 0, and its wait status afterwards. */
	pid_t child;
	int status;
};

/* From now on, signals wait in the descriptor that this gives. */
MUST_CHECK int relay_catch_signals(struct error *err);

/*
 * Waits for poll events on fd. False if they take over a second, and SIGINT or SIGTERM is or becomes
 * pending: once relay_catch_signals has run, a wait that blocks could not be interrupted.
 */
bool relay_await(int fd, short events);

/* Gives a pty the size of the caller's terminal, if there is one. */
void relay_copy_size(int terminal);

void relay_run(struct relay *relay);
