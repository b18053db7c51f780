/* Workloads that run into limits. Each is bounded by its argument, in case the limit does not hold. */
#include "tests/probe/probe.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int hog(char **args)
{
	size_t size = number(args[0]);
	volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return outcome(-1);
	for (size_t i = 0; i < size; i += 4096)
		memory[i] = 1;
	outcome(0);
	if (args[1])
		pause();
	return 0;
}

/* Calls step up to limit times, then prints how often it worked and why it stopped. */
static int repeat(const char *limit, int (*step)(void))
{
	long long count = 0, most = number(limit);
	int result = 0;

	while (count < most && (result = step()) >= 0)
		count++;
	printf("%lld %s\n", count, result < 0 ? strerrorname_np(errno) : "ok");
	return 0;
}

static int fork_sleeper(void)
{
	pid_t parent = getpid(), child = fork();

	if (child != 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent)
		pause();
	_exit(0);
}

static int fork_flood(char **args)
{
	return repeat(args[0], fork_sleeper);
}

static int duplicate_stdout(void)
{
	return dup(STDOUT_FILENO);
}

static int fd_flood(char **args)
{
	return repeat(args[0], duplicate_stdout);
}

static int spin(char **args)
{
	long long milliseconds = number(args[0]);

	while (clock() / (CLOCKS_PER_SEC / 1000) < milliseconds)
		for (volatile int i = 0; i < 100000; i++)
			;
	return 0;
}

/* The kernel answers for a filter that looks at no argument without running it, so both kinds are timed. */
static int time_syscalls(char **args)
{
	const long calls[][2] = { { SYS_getppid, 0 }, { SYS_personality, 0xffffffff } };
	long long count = number(args[0]);

	for (size_t i = 0; i < LENGTH(calls); i++) {
		clock_t began = clock();

		for (long long made = 0; made < count; made++)
			must(syscall(calls[i][0], calls[i][1]), "syscall");
		printf("%.1f\n", (double)(clock() - began) * (1e9 / CLOCKS_PER_SEC) / (double)count);
	}
	return 0;
}

const struct command load_commands[] = {
	{ "time-syscalls", "COUNT", 1, time_syscalls,
	  "prints the nanoseconds of getppid, then of personality" },
	{ "hog", "SIZE [hold]", 1, hog, "touches SIZE bytes of memory, prints ok, and may keep them" },
	{ "fork-flood", "COUNT", 1, fork_flood, "forks sleepers; prints how many, then ok or errno's name" },
	{ "fd-flood", "COUNT", 1, fd_flood, "opens descriptors; prints how many, then ok or errno's name" },
	{ "spin", "MILLISECONDS", 1, spin, "uses that much CPU time" },
	{ 0 },
};
