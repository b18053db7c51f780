#include "runtime/watch/tally.h"

#include "runtime/base/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TALLY_FILE "tally"
#define EXIT_DEADLINE 124

static int map(int fd, struct tally **tally, struct error *err)
{
	void *memory = mmap(NULL, sizeof(**tally), PROT_READ | PROT_WRITE,
			    MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (memory == MAP_FAILED)
		return FAIL_ERRNO(err, "map the tally");
	*tally = memory;
	return 0;
}

int tally_create(int dir, struct tally **tally, int *fd, struct error *err)
{
	const struct tally empty = { 0 };
	AUTO_CLOSE int file = -1;

	/* Written out in full: a page that a full file system cannot give would be a SIGBUS later. */
	if (dir >= 0 && ((file = openat(dir, TALLY_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0 ||
			 write_all(file, &empty, sizeof(empty)) < 0 || flock(file, LOCK_EX) < 0))
		return FAIL_ERRNO(err, "write " TALLY_FILE);
	if (map(file, tally, err) < 0)
		return -1;
	(*tally)->version = TALLY_VERSION;
	(*tally)->status = -1;
	*fd = take_fd(&file);
	return 0;
}

int tally_open(int dir, struct tally **tally, int *fd, struct error *err)
{
	AUTO_CLOSE int file = openat(dir, TALLY_FILE, O_RDWR | O_CLOEXEC);
	struct tally *mapped;
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return FAIL_ERRNO(err, "open " TALLY_FILE);
	if (status.st_size != sizeof(**tally))
		return FAIL(err, TALLY_FILE ": damaged, or of another format");
	if (map(file, &mapped, err) < 0)
		return -1;
	if (mapped->version != TALLY_VERSION || mapped->cause < 0 || mapped->cause > REASON_SETUP_FAILED) {
		tally_unmap(mapped);
		return FAIL(err, TALLY_FILE ": damaged, or of another format");
	}
	*tally = mapped;
	*fd = take_fd(&file);
	return 0;
}

static void interrupt(int signal)
{
	(void)signal;
}

void tally_await_conclusion(int fd, unsigned seconds)
{
	struct sigaction alarm_action = { .sa_handler = interrupt }, saved;

	sigaction(SIGALRM, &alarm_action, &saved);
	alarm(seconds);
	flock(fd, LOCK_EX);
	alarm(0);
	sigaction(SIGALRM, &saved, NULL);
}

void tally_unmap(struct tally *tally)
{
	if (tally)
		munmap(tally, sizeof(*tally));
}

void tally_note_cause(struct tally *tally, enum reason cause)
{
	int none = REASON_EXITED;

	atomic_compare_exchange_strong(&tally->cause, &none, (int)cause);
}

static uint64_t signal_bit(int signal)
{
	return signal >= 1 && signal <= 64 ? UINT64_C(1) << (signal - 1) : 0;
}

void tally_note_signal(struct tally *tally, int signal)
{
	tally->signals_sent |= signal_bit(signal);
}

bool tally_was_sent(const struct tally *tally, int signal)
{
	return tally->signals_sent & signal_bit(signal);
}

int tally_exit_code(const struct tally *tally, int status)
{
	if (tally && (tally->cause == REASON_TIMEOUT || tally->cause == REASON_CPU_TIME))
		return EXIT_DEADLINE;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
