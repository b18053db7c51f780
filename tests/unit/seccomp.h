/* Shorthand for the tests of seccomp/. */
#pragma once

#include "runtime/base/text.h"
#include "seccomp/compile/layers.h"
#include "seccomp/filter.h"
#include "tests/unit/unit.h"

#define ALLOW SECCOMP_RET_ALLOW
#define ERRNO(number) (SECCOMP_RET_ERRNO | (number))

static inline struct strings words(const char *text)
{
	return text_split(arena, text, " ");
}

static inline struct seccomp_rule *add_rule(struct seccomp_profile *profile, const char *names,
					    enum seccomp_action action)
{
	struct seccomp_rule *rule = VEC_ADD(arena, &profile->rules);

	*rule = (struct seccomp_rule){ .names = words(names), .action = action };
	return rule;
}

static inline void add_condition(struct seccomp_rule *rule, uint32_t index, enum seccomp_operator op,
				 uint64_t value)
{
	VEC_PUSH(arena, &rule->conditions, { index, op, value });
}

/* A call by its name in an ABI; any arguments follow. */
#define CALL_IN(abi, name, ...)                                                                              \
	(&(struct seccomp_data){ abi_syscall_number(abi, name), abis[abi].audit, 0, { __VA_ARGS__ } })
#define CALL(...) CALL_IN(ABI_NATIVE, __VA_ARGS__)

/* One layer as libseccomp compiles it. */
struct reference {
	struct program program;
	uint32_t enosys_from[ABI_COUNT]; /* 0 for never */
	const struct layer *layer;
};

/* False when libseccomp finds the rules contradictory. */
bool compile_reference(const struct layer *layer, enum abi machine, struct reference *reference);
uint32_t reference_verdict(const struct reference *reference, const struct seccomp_data *call);
uint32_t interpret(struct program program, const struct seccomp_data *call);
