#include "runtime/watch/init.h"

#include "runtime/base/fd.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static int follow(struct init *init, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	return fd < 0 ? 0 : epoll_ctl(init->events, EPOLL_CTL_ADD, fd, &event);
}

static void forget(struct init *init, int fd)
{
	epoll_ctl(init->events, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

int init_prepare(struct init *init, struct error *err)
{
	sigset_t all;

	sigfillset(&all);
	init->signals = signalfd(-1, &all, SFD_CLOEXEC);
	init->events = epoll_create1(EPOLL_CLOEXEC);
	if (init->signals < 0 || init->events < 0 || follow(init, init->signals) < 0 ||
	    follow(init, init->inbox) < 0 || follow(init, init->lifeline) < 0)
		return FAIL_ERRNO(err, "prepare the init");
	return 0;
}

static void reap(struct init *init)
{
	int status;

	for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
		if (ended == init->workload) {
			/* An exit code cannot say "ended by a signal", and a PID 1 cannot signal itself. */
			init->tally->status = status;
			_exit(tally_exit_code(init->tally, status));
		}
}

static void take_signal(struct init *init)
{
	struct signalfd_siginfo signal;

	if (read(init->signals, &signal, sizeof(signal)) != sizeof(signal))
		return;
	if (signal.ssi_signo == SIGCHLD)
		reap(init);
	else
		kill(init->workload, (int)signal.ssi_signo);
}

static void take_listener(struct init *init)
{
	int listener;
	char byte;

	if (receive_with_fd(init->inbox, &byte, sizeof(byte), &listener) >= 0 && follow(init, listener) < 0)
		close_fd(&listener);
}

/* A deadline that nobody keeps is no deadline, so the run ends here. */
static void lose_lifeline(struct init *init)
{
	tally_note_cause(init->tally, REASON_KILLED);
	kill(init->workload, SIGKILL);
	forget(init, take_fd(&init->lifeline));
}

void init_run(struct init *init)
{
	for (;;) {
		struct epoll_event event;

		if (epoll_wait(init->events, &event, 1, -1) != 1)
			continue;

		int fd = event.data.fd;
		if (fd == init->signals)
			take_signal(init);
		else if (fd == init->inbox)
			take_listener(init);
		else if (fd == init->lifeline)
			lose_lifeline(init);
		else if (!(event.events & EPOLLIN) ||
			 denials_serve(fd, init->filter, &init->tally->syscalls) < 0)
			forget(init, fd);
	}
}
