/*
 * What the processes around a workload have seen of it, in memory that they share. The workload
 * never maps it. A container's tally is a file in its state directory, so this layout is a stored format.
 */
#pragma once

#include "runtime/watch/verdict.h"
#include "seccomp/denials.h"

#include <stdatomic.h>

#define TALLY_VERSION 1

struct tally {
	uint32_t version;
	atomic_int cause; /* why sbx ended the run: an enum reason, where REASON_EXITED is "it did not" */
	_Atomic uint64_t signals_sent; /* by sbx on the caller's behalf: bit N - 1 is signal N */
	_Atomic uint64_t started_ns;   /* by the host's monotonic clock; 0 until start */
	atomic_int status;             /* the workload's wait status, or -1 */
	atomic_bool output_cut;
	bool created, counts_syscalls, concluded;
	struct syscall_denials syscalls;
};

/* In a state directory, giving the file, locked, as *fd; or, where dir is -1, in memory alone. */
MUST_CHECK int tally_create(int dir, struct tally **tally, int *fd, struct error *err);
/* Fails with the code ENOENT for a container that has none. */
MUST_CHECK int tally_open(int dir, struct tally **tally, int *fd, struct error *err);
/* Whoever is going to conclude the run holds a lock on the file. Waits at most so long for it. */
void tally_await_conclusion(int fd, unsigned seconds);
void tally_unmap(struct tally *tally);

/* The first cause stands. */
void tally_note_cause(struct tally *tally, enum reason cause);
void tally_note_signal(struct tally *tally, int signal);
bool tally_was_sent(const struct tally *tally, int signal);

/* What a shell would report for this wait status, or 124 after a deadline. */
int tally_exit_code(const struct tally *tally, int status);
