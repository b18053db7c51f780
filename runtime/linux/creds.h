/* IDs and capabilities. create and exec share these, and every set is always written. */
#pragma once

#include "runtime/spec/spec.h"

#include <sys/capability.h>

struct credentials {
	const struct user_spec *user;
	struct capability_sets capabilities;
	bool groups_may_be_fixed; /* a user namespace may forbid setgroups */
	bool keeps_groups;        /* the caller's supplementary groups stay */
};

/* The capabilities that the kernel has, and those of them that this process may use. */
uint64_t capabilities_known(void);
MUST_CHECK int capabilities_held(uint64_t *held, struct error *err);

/*
 * Takes on the credentials. Given a place for final, also holds CAP_SYS_ADMIN, which loading a filter
 * needs without no_new_privs; credentials_finish then drops it with a single system call.
 */
MUST_CHECK int credentials_assume(const struct credentials *credentials, cap_t *final, struct error *err);
MUST_CHECK int credentials_finish(cap_t final, struct error *err);

/* For the init: it may signal the workload, which may not signal it. */
MUST_CHECK int credentials_assume_beside(const struct credentials *workload, struct error *err);

/* Leaves the caller's session keyring for a new, empty one. */
MUST_CHECK int keyring_renew(struct error *err);
