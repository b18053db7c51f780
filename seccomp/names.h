/* The words of a profile that seccomp/ can honour, for the parsers and for `sbx features`. */
#pragma once

#include "runtime/base/arena.h"

/* Ends with NULL. One that this machine cannot run is accepted and needs no code: no call carries it. */
extern const char *const seccomp_architectures[];

/* Whether any architecture has a system call of this name. */
bool syscall_is_known(const char *name);

/* The version of the libseccomp in use, such as "2.5.4". */
const char *seccomp_library_version(struct arena *arena);
