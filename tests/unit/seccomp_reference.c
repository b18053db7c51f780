/* The yardstick for seccomp/: libseccomp given every rule and ABI at once, and a second interpreter. */
#include "runtime/base/file.h"
#include "seccomp/compile/rules.h"
#include "tests/unit/seccomp.h"

#include <seccomp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static uint32_t trace(struct program program, const struct seccomp_data *call, bool *has_conditions)
{
	uint32_t data[sizeof(*call) / 4], a = 0;

	memcpy(data, call, sizeof(data));
	for (const struct sock_filter *at = program.code; at < program.code + program.length; at++) {
		if (at->code == (BPF_RET | BPF_K))
			return at->k;
		*has_conditions |= at->code == (BPF_LD | BPF_W | BPF_ABS) &&
				   at->k >= offsetof(struct seccomp_data, args);
		if (at->code == (BPF_LD | BPF_W | BPF_ABS))
			a = data[at->k / 4];
		else if (at->code == (BPF_ALU | BPF_AND | BPF_K))
			a &= at->k;
		else if (at->code == (BPF_JMP | BPF_JA))
			at += at->k;
		else if (at->code == (BPF_JMP | BPF_JEQ | BPF_K))
			at += a == at->k ? at->jt : at->jf;
		else if (at->code == (BPF_JMP | BPF_JGE | BPF_K))
			at += a >= at->k ? at->jt : at->jf;
		else if (at->code == (BPF_JMP | BPF_JGT | BPF_K))
			at += a > at->k ? at->jt : at->jf;
		else
			break;
	}
	abort();
}

uint32_t interpret(struct program program, const struct seccomp_data *call)
{
	return trace(program, call, &(bool){ false });
}

static bool lists(const struct layer *layer, enum abi machine, enum abi abi)
{
	return abi == machine || (abis[abi].machine == machine &&
				  strings_contain(&layer->profile->architectures, abis[abi].name));
}

static int add_to_reference(scmp_filter_ctx context, const struct seccomp_rule *rule, int number)
{
	static const enum scmp_compare operators[] = { SCMP_CMP_NE,       SCMP_CMP_LT, SCMP_CMP_LE,
						       SCMP_CMP_EQ,       SCMP_CMP_GE, SCMP_CMP_GT,
						       SCMP_CMP_MASKED_EQ };
	uint32_t verdict = action_verdict(rule->action, rule->errno_ret);
	struct scmp_arg_cmp all[16];
	unsigned count = 0;
	int result = 0;

	EACH(condition, rule->conditions)
		all[count++] = (struct scmp_arg_cmp){ condition->index, operators[condition->op],
						      condition->value, condition->value_two };
	if (!rule_is_alternatives(rule))
		return seccomp_rule_add_array(context, verdict, number, count, all);
	for (unsigned i = 0; i < count && result == 0; i++)
		result = seccomp_rule_add_array(context, verdict, number, 1, &all[i]);
	return result;
}

static uint32_t enosys_from(const struct seccomp_profile *profile, enum abi abi)
{
	uint32_t from = 0;

	if (profile->default_action > ACTION_ERRNO)
		return 0;
	EACH(rule, profile->rules)
		EACH(name, rule->names) {
			int number = seccomp_syscall_resolve_name_arch(abis[abi].token, *name);

			if (number >= 0 && (uint32_t)number - abis[abi].first < ABI_ORDINARY_CALLS &&
			    !text_equal(*name, "socketcall") && !text_equal(*name, "ipc"))
				from = MAX(from, (uint32_t)number + 1);
		}
	return from;
}

bool compile_reference(const struct layer *layer, enum abi machine, struct reference *reference)
{
	const struct seccomp_profile *profile = layer->profile;
	uint32_t by_default = action_verdict(profile->default_action, profile->default_errno_ret);

	/* Nothing is loaded, so what this kernel or an emulator of it supports is beside the point. */
	ck_assert_int_eq(seccomp_api_set(6), 0);

	scmp_filter_ctx context = seccomp_init(by_default);
	int fd = memfd_create("reference", MFD_CLOEXEC), result = 0;
	struct bytes code;

	*reference = (struct reference){ .layer = layer };
	ck_assert_int_eq(seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, layer->unlisted_abi), 0);
	ck_assert_int_eq(seccomp_arch_remove(context, SCMP_ARCH_NATIVE), 0);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		if (lists(layer, machine, abi)) {
			ck_assert_int_eq(seccomp_arch_add(context, abis[abi].token), 0);
			reference->enosys_from[abi] = enosys_from(profile, abi);
		}
	EACH(rule, profile->rules)
		EACH(name, rule->names) {
			if (result < 0 || action_verdict(rule->action, rule->errno_ret) == by_default)
				continue;
			result = add_to_reference(context, rule, seccomp_syscall_resolve_name(*name));
			/* Steps around the library's fault that put_first describes. */
			if (result == 0 && seccomp_syscall_resolve_name_arch(SCMP_ARCH_AARCH64, *name) >= 0)
				result = seccomp_syscall_priority(context,
								  seccomp_syscall_resolve_name(*name), 1);
		}
	ck_assert(result == -EEXIST || (result == 0 && seccomp_export_bpf(context, fd) == 0));
	ck_assert_int_eq(lseek(fd, 0, SEEK_SET), 0);
	ASSERT_OK(fd_read(arena, fd, 1 << 20, &code, err));
	reference->program = (struct program){ (void *)code.data, code.length / sizeof(struct sock_filter) };
	seccomp_release(context);
	close(fd);
	return result == 0;
}

/* The one intended difference: ENOSYS above the newest call that a profile names, unless a rule decides. */
uint32_t reference_verdict(const struct reference *reference, const struct seccomp_data *call)
{
	const struct seccomp_profile *profile = reference->layer->profile;
	bool has_conditions = false;
	uint32_t verdict = trace(reference->program, call, &has_conditions), number = (uint32_t)call->nr;

	for (enum abi abi = 0; abi < ABI_COUNT && !has_conditions; abi++) {
		uint32_t from = reference->enosys_from[abi];
		bool skipped = number == UINT32_MAX && abis[abi].first == 0;

		if (call->arch == abis[abi].audit && from && number >= from &&
		    (number <= abis[abi].last || skipped) &&
		    verdict == action_verdict(profile->default_action, profile->default_errno_ret))
			return ERRNO(ENOSYS);
	}
	return verdict;
}
