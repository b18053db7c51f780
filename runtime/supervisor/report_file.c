/* The client's part in --report. The file is not touched before the supervisor holds it. */
#include "runtime/base/fd.h"
#include "runtime/base/path.h"
#include "runtime/supervisor/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

/* A run whose report has just been read may hold the lock a moment longer. */
#define LOCK_TRIES 40
#define LOCK_PAUSE_MS 5
#define VERDICT_PATIENCE_MS 5000

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
static int link_socket = -1;
static pid_t client;

/* Whoever sent the signal may read the report as soon as this process has ended. */
static void await_verdict_and_die(int signal)
{
	struct answer answer = { 0 };

	if (getpid() == client && link_socket >= 0 && shutdown(link_socket, SHUT_WR) == 0)
		while (!answer.concluded &&
		       poll(&(struct pollfd){ link_socket, POLLIN }, 1, VERDICT_PATIENCE_MS) > 0 &&
		       read(link_socket, &answer, sizeof(answer)) > 0)
			continue;
	raise(signal);
}

static void delay_fatal_signals(int socket)
{
	struct sigaction delay = { .sa_handler = await_verdict_and_die, .sa_flags = SA_RESETHAND }, before;

	link_socket = socket;
	client = getpid();
	sigfillset(&delay.sa_mask);
	for (size_t i = 0; i < ARRAY_LEN(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &delay, NULL);
}

void supervision_restore_signals(void)
{
	link_socket = -1;
}

static int lock(int fd)
{
	for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; tries++) {
		if (tries == LOCK_TRIES)
			return -1;
		poll(NULL, 0, LOCK_PAUSE_MS);
	}
	return 0;
}

/* A file that is not there yet starts as a draft, so that it is never there with nobody to fill it. */
static int open_report(const char *path, int *parent, struct draft *draft, const char **name)
{
	const int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC;
	struct stat link;

	if (lstat(path, &link) == 0 || errno != ENOENT)
		return open(path, flags | O_CREAT, 0644);
	if ((*parent = open_parent(AT_FDCWD, path, name)) < 0 || draft_open(draft, *parent, 0644) < 0)
		return -1;
	return fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
}

/* Opened first, so that a bad path costs no run, and a workload that can write there cannot redirect it. */
int supervision_open_report(struct supervision *link, const char *path, struct error *err)
{
	struct charge *charge = &link->charge;
	AUTO_CLOSE int parent = -1;
	AUTO_DRAFT struct draft draft = { .fd = -1 };
	const char *name = NULL, *real = path_absolute(link->arena, path);
	AUTO_CLOSE int report = open_report(path, &parent, &draft, &name);
	struct stat opened, named;

	if (report < 0 || fstat(report, &opened) < 0)
		return FAIL_ERRNO(err, "--report %s", path);
	charge->owns_report = S_ISREG(opened.st_mode) && !same_open_file(report, STDOUT_FILENO) &&
			      !same_open_file(report, STDERR_FILENO);
	if (charge->owns_report && lock(report) < 0)
		return FAIL(err, "--report %s: a run that has not ended will write its report there", path);
	if (charge->owns_report && (name || (lstat(real, &named) == 0 && same_file(&named, &opened))))
		charge->text[TEXT_REPORT_FILE] = real;
	charge->fd[CHARGE_REPORT] = take_fd(&report);
	if (charge->fd[CHARGE_LINK] >= 0 && supervision_sync(link, err) == 0 &&
	    supervision_tell(link, STAGE_OPENED, err) == 0)
		delay_fatal_signals(charge->fd[CHARGE_LINK]);
	return name && draft_publish(&draft, name) < 0 ? FAIL_ERRNO(err, "--report %s", path) : 0;
}
