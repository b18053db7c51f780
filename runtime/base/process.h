/* Starting, recognising, signalling and awaiting processes, all through pidfds. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

#include <sys/ioctl.h>
#include <sys/types.h>

#define WAIT_FOREVER (-1)

/* The first version of struct pidfd_info. Linux 6.15 added the exit status. */
struct pidfd_facts {
	uint64_t mask, cgroup_id;
	uint32_t ids[11];
	int32_t exit_status;
};

#define PIDFD_GET_FACTS _IOWR(0xff, 11, struct pidfd_facts)

/* Tells a process from a later one with the same number. */
struct identity {
	pid_t pid;
	uint64_t start_time;
};

/*
 * sbx starts a process in three ways. First: as fork, with clone flags and a cgroup or -1. pidfd may be NULL.
 */
MUST_CHECK pid_t process_clone(uint64_t flags, int cgroup, int *pidfd, struct error *err);

/*
 * Second: a helper that runs beside a container. It takes no signal, has a session of its own so that one to
 * the caller's group misses it, and keeps of the caller's descriptors only those in keep. Returns as fork
 * does.
 */
MUST_CHECK pid_t process_spawn_helper(const char *name, int *keep, size_t count, struct error *err);

/*
 * Third: calls a function in a process of its own, which may enter namespaces that there is no way back from.
 * It shares the caller's memory and descriptors while the caller sleeps. Gives its result, and its errno.
 */
MUST_CHECK int process_call(int (*function)(void *context), void *context);

MUST_CHECK int process_identify(pid_t pid, struct identity *identity, struct error *err);
MUST_CHECK int boot_id_read(struct arena *arena, const char **id, struct error *err);

/* A pidfd. With an identity, fails with the code ESRCH when that process is gone, and only then. */
MUST_CHECK int process_open(pid_t pid, struct error *err);
MUST_CHECK int process_reopen(const struct identity *identity, struct error *err);

/* Returns -1 with errno set. */
int process_signal(int pidfd, int signal);

/* Whether it has ended, or does within that many milliseconds. */
bool process_ends_within(int pidfd, int milliseconds);
/* Whether it has ended or is past the point of no return, while the kernel frees what it held. */
bool process_is_ending(int pidfd, pid_t pid);

/* Awaits a child, and gives its wait status or -1. */
int process_reap(pid_t child);
/* Kills and reaps a child, if *child names one, and sets it to 0. */
void process_dismiss(pid_t *child);

/* The wait status of an ended process that is another's child, or -1 if the kernel no longer tells. */
int process_peek_status(int pidfd, pid_t pid);

/* Opens an entry of /proc/PID, such as "root" or "ns/net". */
MUST_CHECK int process_open_entry(pid_t pid, const char *entry, int flags, struct error *err);

/* Every disposition to its default, and nothing blocked. */
void signals_reset(void);
void signals_block_all(void);
