/* The eBPF program and the v1 list, each against the rules that it came from, for random rules. */
#include "cgroup/bpf/device_rules.h"
#include "runtime/base/text.h"
#include "tests/unit/ebpf.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define CASES_PER_SEED 300
#define MAX_RULES 9
#define NUMBERS 3 /* rules name the numbers below this one; requests name it too */

static const unsigned seeds[] = { 1, 2, 3, 4 };

struct request {
	enum device_type type;
	int major, minor;
	unsigned access;
};

static struct opt_i64 some_number(unsigned *state)
{
	/* The last would be 1 if it were cut to 32 bits. */
	static const struct opt_i64 numbers[] = { { false },   { false },   { true, -1 },         { true, 0 },
						  { true, 1 }, { true, 2 }, { true, 0x100000001 } };

	return numbers[(size_t)rand_r(state) % ARRAY_LEN(numbers)];
}

static struct device_rules some_rules(unsigned *state)
{
	struct device_rules rules = { 0 };

	for (int count = rand_r(state) % (MAX_RULES + 1); count > 0; count--) {
		struct device_rule *rule = VEC_ADD(arena, &rules);

		rule->allow = rand_r(state) % 2;
		rule->type = (enum device_type)(rand_r(state) % 3);
		rule->major = some_number(state);
		rule->minor = some_number(state);
		rule->access = rand_r(state) % 2 ? DEVICE_ANY_ACCESS : (unsigned)rand_r(state) % 8;
	}
	return rules;
}

/* Counts through every request. Gives false after the last. */
static bool nth_request(int n, struct request *request)
{
	request->access = 1 + (unsigned)n % DEVICE_ANY_ACCESS;
	n /= DEVICE_ANY_ACCESS;
	request->major = n % (NUMBERS + 1);
	n /= NUMBERS + 1;
	request->minor = n % (NUMBERS + 1);
	request->type = (enum device_type)(DEVICE_CHAR + n / (NUMBERS + 1));
	return request->type <= DEVICE_BLOCK;
}

static bool number_matches(struct opt_i64 number, int asked)
{
	return !number.set || number.value == -1 || number.value == asked;
}

static bool rules_allow(const struct device_rules *rules, const struct request *request)
{
	unsigned allowed = 0;

	EACH(rule, *rules)
		if ((rule->type == DEVICE_ALL || rule->type == request->type) &&
		    number_matches(rule->major, request->major) &&
		    number_matches(rule->minor, request->minor))
			allowed = rule->allow ? allowed | rule->access : allowed & ~rule->access;
	return (request->access & ~allowed) == 0;
}

static bool program_allows(const struct bpf_code *code, const struct request *request)
{
	static struct ebpf machine;
	unsigned access = (request->access & DEVICE_READ ? BPF_DEVCG_ACC_READ : 0) |
			  (request->access & DEVICE_WRITE ? BPF_DEVCG_ACC_WRITE : 0) |
			  (request->access & DEVICE_MKNOD ? BPF_DEVCG_ACC_MKNOD : 0);
	const struct bpf_cgroup_dev_ctx context = {
		access << 16 | (request->type == DEVICE_CHAR ? BPF_DEVCG_DEV_CHAR : BPF_DEVCG_DEV_BLOCK),
		(uint32_t)request->major,
		(uint32_t)request->minor,
	};

	memcpy(machine.memory + EBPF_STACK, &context, sizeof(context));
	return ebpf_run(&machine, code, EBPF_STACK) == 1;
}

TEST_EACH(the_device_program_equals_its_rules, seeds, seed)
{
	unsigned state = *seed;
	struct request request;

	for (int i = 0; i < CASES_PER_SEED; i++) {
		struct device_rules rules = some_rules(&state);
		struct bpf_code code = device_program(arena, &rules);

		for (int n = 0; nth_request(n, &request); n++)
			if (program_allows(&code, &request) != rules_allow(&rules, &request))
				ck_abort_msg("seed %u, case %d, request %d", *seed, i, n);
	}
}

/* access(F_OK) makes such a request. */
TEST(a_request_for_no_access_needs_a_rule_that_allows_the_device)
{
	const struct request named = { DEVICE_CHAR, 1, 2, 0 }, other = { DEVICE_CHAR, 1, 3, 0 };
	struct device_rules rules = { 0 };

	VEC_PUSH(arena, &rules, { true, DEVICE_CHAR, { true, 1 }, { true, 2 }, DEVICE_MKNOD });

	struct bpf_code code = device_program(arena, &rules);
	ck_assert(program_allows(&code, &named));
	ck_assert(!program_allows(&code, &other));

	rules.len = 0;
	VEC_PUSH(arena, &rules, { true, DEVICE_ALL, .access = DEVICE_ANY_ACCESS });
	VEC_PUSH(arena, &rules, { false, DEVICE_CHAR, { true, 1 }, { true, 2 }, DEVICE_WRITE });
	code = device_program(arena, &rules);
	ck_assert(program_allows(&code, &named));
	ck_assert(program_allows(&code, &other));
}

static struct opt_i64 listed_number(const char *text)
{
	return (struct opt_i64){ !text_equal(text, "*"), strtoll(text, NULL, 10) };
}

static struct device_rules rules_of_list(const struct pairs *writes)
{
	struct device_rules rules = { 0 };

	EACH(line, *writes) {
		struct strings words = text_split(arena, line->value, " :");
		struct device_rule *rule = VEC_ADD(arena, &rules);

		*rule = (struct device_rule){ .allow = text_equal(line->key, "devices.allow"),
					      .access = DEVICE_ANY_ACCESS };
		if (line == writes->at)
			continue;
		/* v1 treats a write of the default's own kind differently. */
		ck_assert(rule->allow != rules.at[0].allow);
		rule->type = line->value[0] == 'c' ? DEVICE_CHAR : DEVICE_BLOCK;
		rule->major = listed_number(words.at[1]);
		rule->minor = listed_number(words.at[2]);
		rule->access = (strchr(words.at[3], 'r') ? DEVICE_READ : 0) |
			       (strchr(words.at[3], 'w') ? DEVICE_WRITE : 0) |
			       (strchr(words.at[3], 'm') ? DEVICE_MKNOD : 0);
	}
	return rules;
}

TEST_EACH(the_v1_list_equals_its_rules_or_is_refused, seeds, seed)
{
	unsigned state = *seed;
	struct request request;
	struct pairs writes;
	int listed = 0;

	for (int i = 0; i < CASES_PER_SEED; i++) {
		struct device_rules rules = some_rules(&state);

		if (device_list(arena, &rules, &writes, err) < 0)
			continue;
		listed++;

		struct device_rules list = rules_of_list(&writes);
		for (int n = 0; nth_request(n, &request); n++)
			if (rules_allow(&list, &request) != rules_allow(&rules, &request))
				ck_abort_msg("seed %u, case %d, request %d", *seed, i, n);
	}
	ck_assert_int_gt(listed, CASES_PER_SEED / 2);
	ck_assert_int_lt(listed, CASES_PER_SEED);
}

TEST(the_v1_list_holds_a_device_once_however_often_rules_name_it)
{
	struct device_rules rules = { 0 };
	struct pairs writes;

	for (int i = 0; i <= 60000; i++)
		VEC_PUSH(arena, &rules, { i % 2 == 0, DEVICE_CHAR, { true, 7 }, { true, 1 }, DEVICE_READ });
	VEC_PUSH(arena, &rules, { true, DEVICE_CHAR, { true, 7 }, { true, 1 }, DEVICE_WRITE });
	ASSERT_OK(device_list(arena, &rules, &writes, err));
	ck_assert_uint_eq(writes.len, 2);
	ck_assert_str_eq(writes.at[1].value, "c 7:1 rw");

	for (int i = 0; i <= 1024; i++)
		VEC_PUSH(arena, &rules, { false, DEVICE_CHAR, { true, 8 }, .access = DEVICE_READ });
	ASSERT_FAILS(device_list(arena, &rules, &writes, err), "at most 1024 rules");
}
