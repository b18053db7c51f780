/* Attributes of the calling process that /proc does not show plainly. */
#include "tests/probe/probe.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/bpf.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fds(char **args)
{
	DIR *dir = opendir("/proc/self/fd");

	if (!dir)
		err(2, "/proc/self/fd");
	for (const struct dirent *entry; (entry = readdir(dir));) {
		char target[PATH_MAX] = "";

		if (entry->d_name[0] == '.' || number(entry->d_name) == dirfd(dir))
			continue;
		if (args[0])
			must(readlinkat(dirfd(dir), entry->d_name, target, sizeof(target) - 1),
			     entry->d_name);
		printf("%s%s%s\n", entry->d_name, args[0] ? " " : "", target);
	}
	return closedir(dir);
}

static int scheduler(char **args)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		unsigned long long runtime, deadline, period;
	} attr;

	(void)args;
	must(syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0), "sched_getattr");
	printf("policy=%u flags=%u nice=%d priority=%u runtime=%llu deadline=%llu period=%llu\n", attr.policy,
	       (unsigned)attr.flags, attr.nice, attr.priority, attr.runtime, attr.deadline, attr.period);
	return 0;
}

static int io_priority(char **args)
{
	long value = must(syscall(SYS_ioprio_get, 1 /* IOPRIO_WHO_PROCESS */, 0), "ioprio_get");

	(void)args;
	printf("class=%ld priority=%ld\n", value >> 13, value & 7);
	return 0;
}

static int persona(char **args)
{
	(void)args;
	printf("%#lx\n", must(personality(0xffffffff), "personality"));
	return 0;
}

static int memory_policy(char **args)
{
	unsigned long nodes[16];
	int mode;

	(void)args;
	must(syscall(SYS_get_mempolicy, &mode, nodes, sizeof(nodes) * CHAR_BIT, NULL, 0), "get_mempolicy");
	printf("mode=%d flags=%#x nodes=%#lx\n", mode & 0xff, mode & ~0xff, nodes[0]);
	return 0;
}

static int landlock(char **args)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, 1 /* LANDLOCK_CREATE_RULESET_VERSION */);

	(void)args;
	printf("%ld\n", abi < 0 ? 0 : abi);
	return 0;
}

static int signals(char **args)
{
	sigset_t all;

	(void)args;
	sigfillset(&all);
	must(sigprocmask(SIG_BLOCK, &all, NULL), "sigprocmask");
	puts("ready");
	for (;;) {
		int received = sigwaitinfo(&all, NULL);

		if (received > 0)
			printf("%d\n", received);
		if (received == SIGTERM)
			return 0;
	}
}

static int hold_pod(char **args)
{
	sigset_t ending;

	(void)args;
	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	must(sigprocmask(SIG_BLOCK, &ending, NULL), "sigprocmask");
	signal(SIGCHLD, SIG_IGN);
	while (sigwaitinfo(&ending, NULL) < 0)
		;
	return 0;
}

static int bpf_programs(char **args)
{
	union bpf_attr next = { 0 };

	(void)args;
	for (; syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &next, sizeof(next)) == 0; next.next_id = 0) {
		union bpf_attr by_id = { 0 }, query = { 0 };
		struct bpf_prog_info info = { 0 };

		by_id.prog_id = next.start_id = next.next_id;

		int program = (int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &by_id, sizeof(by_id));
		if (program < 0)
			continue;
		query.info.bpf_fd = (unsigned)program;
		query.info.info_len = sizeof(info);
		query.info.info = (unsigned long)&info;
		must(syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &query, sizeof(query)), "bpf");
		puts(info.name);
		close(program);
	}
	return errno == ENOENT ? 0 : outcome(-1);
}

const struct command process_commands[] = {
	{ "bpf-programs", "", 0, bpf_programs, "lists the names of the host's eBPF programs" },
	{ "pause", "", 0, hold_pod, "reaps orphans until SIGTERM, as a pod's pause container does" },
	{ "fds", "[targets]", 0, fds, "lists the open descriptors" },
	{ "scheduler", "", 0, scheduler, "prints the scheduling attributes" },
	{ "ioprio", "", 0, io_priority, "prints the I/O class and priority" },
	{ "personality", "", 0, persona, "prints the execution domain and its flags" },
	{ "mempolicy", "", 0, memory_policy, "prints the NUMA memory policy" },
	{ "landlock", "", 0, landlock, "prints the kernel's Landlock ABI version, or 0" },
	{ "signals", "", 0, signals, "prints ready, then each signal's number; ends after SIGTERM" },
	{ 0 },
};
