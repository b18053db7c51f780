/* The program that sbx loads decides as libseccomp's would, loaded one on another. */
#include "runtime/spec/spec.h"
#include "tests/unit/seccomp.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <seccomp.h>
#include <stdlib.h>

struct proof {
	struct layers layers;
	struct program program;
	VEC(struct reference) references;
};

static void compare(const struct proof *proof, const struct seccomp_data *call)
{
	uint32_t expected = ALLOW, actual = interpret(proof->program, call);

	/* As the kernel does: newest first, and only a stricter action replaces the result. */
	for (size_t i = proof->references.len; i-- > 0;) {
		uint32_t verdict = reference_verdict(&proof->references.at[i], call);

		if ((int32_t)(verdict & SECCOMP_RET_ACTION_FULL) <
		    (int32_t)(expected & SECCOMP_RET_ACTION_FULL))
			expected = verdict;
	}
	if (proof->layers.count_denials && (expected & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO &&
	    expected != ERRNO(ENOSYS))
		expected = SECCOMP_RET_USER_NOTIF | (expected & SECCOMP_RET_DATA);
	if (actual != expected || bpf_run(proof->program, call) != expected)
		ck_abort_msg("arch %#x, call %#x(%#llx, %#llx, %#llx): %#x, and libseccomp has %#x",
			     call->arch, call->nr, call->args[0], call->args[1], call->args[2], actual,
			     expected);
}

struct values {
	VEC_MEMBERS(uint64_t);
};

static void add_value(struct values *values, uint64_t value)
{
	EACH(known, *values)
		if (*known == value)
			return;
	VEC_PUSH(arena, values, value);
}

/* Either side of the condition, in each half of the argument. */
static void add_boundaries(struct values *values, const struct seccomp_condition *condition)
{
	bool masked = condition->op == COMPARE_MASKED_EQ;
	uint64_t value = masked ? condition->value_two : condition->value, mask = condition->value;
	const uint64_t steps[] = { 0, 1, UINT64_C(1) << 32, (UINT64_C(1) << 32) + 1, UINT32_MAX };

	for (size_t i = 0; i < (masked ? 3 : ARRAY_LEN(steps)); i++) {
		add_value(values, value + steps[i]);
		add_value(values, value - (masked ? 0 : steps[i]));
	}
	if (masked && mask) {
		add_value(values, value | ~mask);
		add_value(values, value ^ UINT64_C(1) << __builtin_ctzll(mask));
		add_value(values, value ^ UINT64_C(1) << (63 - __builtin_clzll(mask)));
	}
}

static void collect_boundaries(const struct proof *proof, const char *name, struct values values[6])
{
	bool multiplexer = text_equal(name, "socketcall") || text_equal(name, "ipc");

	for (uint64_t operation = 0; multiplexer && operation < 26; operation++)
		add_value(&values[0], operation);
	EACH(layer, proof->layers.stack)
		EACH(rule, layer->profile->rules)
			EACH(condition, rule->conditions)
				EACH(named, rule->names)
					if (text_equal(*named, name) ||
					    (multiplexer &&
					     abi_syscall_number(ABI_X86, *named) == SYSCALL_MULTIPLEXED))
						add_boundaries(&values[condition->index], condition);
}

static void compare_combinations(const struct proof *proof, struct seccomp_data *call,
				 const struct values values[6], size_t index)
{
	if (index == 6)
		return compare(proof, call);
	if (!values[index].len)
		compare_combinations(proof, call, values, index + 1);
	EACH(value, values[index]) {
		call->args[index] = *value;
		compare_combinations(proof, call, values, index + 1);
	}
}

static void compare_numbers(const struct proof *proof, const struct abi_facts *abi, uint32_t first,
			    uint32_t count)
{
	for (uint32_t number = first; number != first + count; number++) {
		struct seccomp_data call = { (int)number, abi->audit };
		char *name = call.nr < 0 ? NULL : seccomp_syscall_resolve_num_arch(abi->token, call.nr);
		struct values values[6] = { 0 };

		collect_boundaries(proof, name, values);
		compare_combinations(proof, &call, values, 0);
		free(name);
	}
}

/* libseccomp cannot be asked about a name that it lacks. seccomp_rules.c covers those. */
static void drop_recent_names(const struct seccomp_profile *profile)
{
	EACH(rule, profile->rules)
		for (size_t i = rule->names.len; i-- > 0;)
			if (seccomp_syscall_resolve_name(rule->names.at[i]) == __NR_SCMP_ERROR)
				VEC_REMOVE(&rule->names, i);
}

/* False when libseccomp refuses a layer, which leaves nothing to compare with. */
static bool prove(struct layers layers)
{
	const struct abi_facts stranger = { .token = SCMP_ARCH_S390X, .audit = AUDIT_ARCH_S390X };
	struct proof proof = { layers };

	EACH(layer, layers.stack) {
		drop_recent_names(layer->profile);
		if (!compile_reference(layer, layers.machine, VEC_ADD(arena, &proof.references)))
			return false;
	}
	ASSERT_OK(layers_compile(arena, &layers, &proof.program, err));
	for (const struct abi_facts *abi = abis; abi < abis + ABI_COUNT; abi++) {
		compare_numbers(&proof, abi, abi->first - 2, abi->machine == layers.machine ? 600 : 8);
		compare_numbers(&proof, abi, 0xf0000, 8); /* arm's private calls */
		compare_numbers(&proof, abi, INT32_MAX - 1, 4);
	}
	compare_numbers(&proof, &stranger, 0, 8);
	return true;
}

enum with {
	ALONE,
	WITH_ALLOWLIST,
	WITH_ALLOWLIST_AND_COUNTING
};

static struct layers layers_of(const struct seccomp_profile *profile, enum abi machine, enum with with)
{
	struct layers layers = { .machine = machine };

	if (with == WITH_ALLOWLIST_AND_COUNTING)
		layers_add_counting(arena, &layers);
	if (profile)
		VEC_PUSH(arena, &layers.stack, { profile, SECCOMP_RET_KILL_THREAD });
	if (with != ALONE)
		layers_add_allowlist(arena, &layers, &(struct seccomp_allowlist){ .enabled = true });
	return layers;
}

static const enum abi machines[] = { ABI_X86_64, ABI_AARCH64 };

TEST_EACH(the_allowlist_equals_libseccomp, machines, machine)
{
	ck_assert(prove(layers_of(NULL, *machine, WITH_ALLOWLIST)));
}

static const char *const engines[] = { "docker", "kubernetes", "podman-rootless" };

TEST_EACH(an_engines_profile_equals_libseccomp, engines, engine)
{
	struct spec spec;

	ASSERT_OK(spec_load(arena, AT_FDCWD,
			    arena_printf(arena, SOURCE_DIR "/tests/data/configs/%s.json", *engine), &spec,
			    err));
	ck_assert(prove(layers_of(spec.seccomp, ABI_X86_64, ALONE)));
	ck_assert(prove(layers_of(spec.seccomp, ABI_X86_64, WITH_ALLOWLIST_AND_COUNTING)));
	spec.seccomp->architectures = words("SCMP_ARCH_AARCH64 SCMP_ARCH_ARM");
	ck_assert(prove(layers_of(spec.seccomp, ABI_AARCH64, ALONE)));
}

static uint64_t below(uint64_t limit)
{
	return (uint64_t)random() % limit;
}

static uint64_t any_value(void)
{
	static const uint64_t halves[] = { 0, 0, 0, 1, 2, 0xff00, INT32_MAX, 0x80000000, UINT32_MAX };

	return (below(2) ? halves[below(ARRAY_LEN(halves))] << 32 : 0) | halves[below(ARRAY_LEN(halves))];
}

static const char *any_name(void)
{
	static const char *const crowded[] = { "socket",     "ioctl", "clone",   "shmget",
					       "socketcall", "read",  "chown32", "cacheflush" };
	char *name = below(3) ? seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, (int)below(335)) : NULL;
	const char *copy = arena_strdup(arena, name ? name : crowded[below(ARRAY_LEN(crowded))]);

	free(name);
	return copy;
}

static enum seccomp_action any_action(struct opt_u32 *errno_ret)
{
	enum seccomp_action action = below(2)   ? below(ACTION_ALLOW + 1)
				     : below(2) ? ACTION_ALLOW
						: ACTION_ERRNO;

	*errno_ret = (struct opt_u32){ (action == ACTION_ERRNO || action == ACTION_TRACE) && below(2),
				       36 + below(3) };
	return action;
}

static struct seccomp_profile *any_profile(void)
{
	struct seccomp_profile *profile = ARENA_NEW(arena, struct seccomp_profile);

	profile->default_action = any_action(&profile->default_errno_ret);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (below(2))
			VEC_PUSH(arena, &profile->architectures, abis[abi].name);
	for (uint64_t rules = below(below(4) ? 12 : 80); rules > 0; rules--) {
		struct seccomp_rule *rule = VEC_ADD(arena, &profile->rules);

		rule->action = any_action(&rule->errno_ret);
		for (uint64_t conditions = below(4); conditions > 0; conditions--) {
			uint64_t value = any_value();

			VEC_PUSH(arena, &rule->conditions,
				 { below(2) ? 5 : below(2), below(COMPARE_MASKED_EQ + 1), value,
				   value & any_value() });
		}
		for (uint64_t names = 1 + below(rule->conditions.len ? 2 : 12); names > 0; names--)
			VEC_PUSH(arena, &rule->names, any_name());
	}
	return profile;
}

static const unsigned seeds[] = { 1, 2, 3, 4 };

TEST_EACH(generated_profiles_equal_libseccomp, seeds, seed)
{
	srandom(*seed);
	for (int proven = 0; proven < 20;) {
		const struct seccomp_profile *profile = any_profile();

		proven += prove(layers_of(profile, machines[below(4) == 0], below(2) ? ALONE : 1 + below(2)));
	}
}
