/* The words of a profile that seccomp/ can honour, for the parsers and for `sbx features`. */
#pragma once

#include "runtime/base/vec.h"

struct seccomp_word {
	const char *name;
	uint32_t value;
};

/*
 * Each ends with a NULL name. A flag's value is the kernel's bit. An architecture that this machine cannot
 * run is accepted and needs no code: no call ever carries it.
 */
extern const struct seccomp_word seccomp_architectures[];
extern const struct seccomp_word seccomp_flags[];

/* The entry with this name, or NULL. */
const struct seccomp_word *seccomp_word_find(const struct seccomp_word *words, const char *name);

/* Whether any architecture has a system call of this name. */
bool syscall_is_known(const char *name);

/* The version of the libseccomp in use, such as "2.5.4". */
const char *seccomp_library_version(struct arena *arena);
