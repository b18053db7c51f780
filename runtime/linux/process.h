/* Starting, recognising, signalling and awaiting processes, all through pidfds. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

#include <sys/types.h>

#define WAIT_FOREVER (-1)

/* Tells a process from a later one with the same number. */
struct identity {
	pid_t pid;
	uint64_t start_time;
};

/* As fork, with clone flags. cgroup is where the child is born, or -1. pidfd may be NULL. */
MUST_CHECK pid_t process_clone(uint64_t flags, int cgroup, int *pidfd, struct error *err);

/*
 * Forks a helper that runs beside a container. It has a session of its own, so that a signal
 * to the caller's group misses it, and of the caller's descriptors only those in keep.
 */
MUST_CHECK pid_t process_fork_helper(const char *name, int *keep, size_t count, struct error *err);

/* Replaces the name and the command line that /proc shows. Destroys argv and environ. */
void process_conceal(const char *name);

/* The numbers in /proc/PID/stat, counted as proc(5) does. */
struct process_stat {
	uint64_t field[53];
};

MUST_CHECK int process_stat_read(pid_t pid, struct process_stat *stat, struct error *err);
MUST_CHECK int process_identify(pid_t pid, struct identity *identity, struct error *err);
MUST_CHECK int boot_id_read(struct arena *arena, const char **id, struct error *err);

/* A pidfd. With an identity, fails with the code ESRCH when that process is gone. */
MUST_CHECK int process_open(pid_t pid, struct error *err);
MUST_CHECK int process_reopen(const struct identity *identity, struct error *err);

/* Returns -1 with errno set. */
int process_signal(int pidfd, int signal);

/* Whether it has ended, or does within that many milliseconds. */
bool process_ends_within(int pidfd, int milliseconds);

/* Awaits a child, and gives its wait status. */
int process_reap(pid_t child);
/* Kills and reaps a child, if *child names one, and sets it to 0. */
void process_dismiss(pid_t *child);

/* The wait status of an ended process that is another's child, or -1 if the kernel no longer tells. */
int process_peek_status(int pidfd, pid_t pid);

/* Opens an entry of /proc/PID, such as "root" or "ns/net". */
MUST_CHECK int process_open_entry(pid_t pid, const char *entry, int flags, struct error *err);

/* Every disposition to its default, and nothing blocked. */
void signals_reset(void);
