/* Counting the system calls that a filter refuses. */
#pragma once

#include "seccomp/filter.h"

#define DENIAL_NUMBERS 512

/* Of fixed size and without pointers, so that it can live in memory that processes share. */
struct syscall_denials {
	uint64_t by_number[DENIAL_NUMBERS];
	uint64_t other; /* foreign ABIs, and numbers beyond the table */
};

/*
 * Takes one waiting call from the listener, counts it and fails it with the filter's errno.
 * Never lets a call proceed, and allocates nothing. Returns -1 when the listener is of no more use.
 */
int denials_serve(int listener, const struct filter *filter, struct syscall_denials *denials);

/* The name of a native system call, or its number as text. */
const char *syscall_name(struct arena *arena, int number);
