/* What a profile's rules mean, one ABI at a time. */
#pragma once

#include "seccomp/abi.h"
#include "seccomp/compile/bpf.h"
#include "seccomp/profile.h"

/* A rule, for one of its names. */
struct mention {
	const struct seccomp_rule *rule;
	const char *name;
	int number; /* or SYSCALL_MULTIPLEXED */
};

/* The SECCOMP_RET_* value, which is also libseccomp's. */
uint32_t action_verdict(enum seccomp_action action, struct opt_u32 errno_ret);

/* Whether a rule repeats an argument index, which makes each of its conditions suffice alone. */
bool rule_is_alternatives(const struct seccomp_rule *rule);

/* Refuses what a filter could not enforce as written. The functions below need a profile that passed. */
MUST_CHECK int profile_check(const struct seccomp_profile *profile, struct error *err);

/* Appends the decisions for the ABI's share of the numbers. */
MUST_CHECK int profile_spans(struct graph *graph, const struct seccomp_profile *profile, enum abi abi,
			     struct spans *spans, struct error *err);

/* Has libseccomp compile these mentions alone, each as a rule for the call stand_in unless that is NULL. */
MUST_CHECK int mentions_compile(struct arena *arena, const struct seccomp_profile *profile, enum abi abi,
				const struct mention *mentions, size_t count, const char *stand_in,
				struct program *program, struct error *err);
