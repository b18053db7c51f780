#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "seccomp/compile/rules.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

/* Reading a program recurses along it. The kernel's own limit is checked once it has been reshaped. */
#define MAX_EXPORT_BYTES (sizeof(struct sock_filter) * 4 * BPF_MAXINSNS)

static struct scmp_arg_cmp comparison(const struct seccomp_condition *condition)
{
	static const enum scmp_compare operators[] = {
		[COMPARE_NE] = SCMP_CMP_NE,
		[COMPARE_LT] = SCMP_CMP_LT,
		[COMPARE_LE] = SCMP_CMP_LE,
		[COMPARE_EQ] = SCMP_CMP_EQ,
		[COMPARE_GE] = SCMP_CMP_GE,
		[COMPARE_GT] = SCMP_CMP_GT,
		[COMPARE_MASKED_EQ] = SCMP_CMP_MASKED_EQ,
	};

	return (struct scmp_arg_cmp){ condition->index, operators[condition->op], condition->value,
				      condition->value_two };
}

/* Returns a negated errno value, as libseccomp does. */
static int add_rule(scmp_filter_ctx context, const struct seccomp_rule *rule, const char *name)
{
	uint32_t verdict = action_verdict(rule->action, rule->errno_ret);
	int number = seccomp_syscall_resolve_name(name);
	struct scmp_arg_cmp all[6];
	unsigned count = 0;

	if (!rule_is_alternatives(rule)) {
		EACH(condition, rule->conditions)
			all[count++] = comparison(condition);
		return seccomp_rule_add_array(context, verdict, number, count, all);
	}
	EACH(condition, rule->conditions) {
		int result = seccomp_rule_add(context, verdict, number, 1, comparison(condition));

		if (result < 0)
			return result;
	}
	return 0;
}

/*
 * libseccomp 2.5.4 loads the call's number as part of its first entry, and leaves that out if the entry has
 * no number of its own, as accept has none on x86. Then no rule matches. A priority puts a real call first.
 */
static int put_first(scmp_filter_ctx context, const char *name)
{
	return seccomp_syscall_priority(context, seccomp_syscall_resolve_name(name), 1);
}

static int export_program(struct arena *arena, scmp_filter_ctx context, struct program *program,
			  struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("seccomp", MFD_CLOEXEC);
	struct bytes code;

	if (fd < 0)
		return FAIL_ERRNO(err, "linux.seccomp: memfd_create");

	int result = seccomp_export_bpf(context, fd);
	if (result < 0)
		return FAIL_CODE(err, -result, "linux.seccomp: compile");
	if (lseek(fd, 0, SEEK_SET) < 0)
		return FAIL_ERRNO(err, "linux.seccomp: rewind the compiled filter");
	if (fd_read(arena, fd, MAX_EXPORT_BYTES, &code, err) < 0)
		return FAIL_WITHIN(err, "linux.seccomp: the compiled filter");
	*program = (struct program){ (void *)code.data, code.length / sizeof(struct sock_filter) };
	return 0;
}

static void release(scmp_filter_ctx *context)
{
	seccomp_release(*context);
}

int mentions_compile(struct arena *arena, const struct seccomp_profile *profile, enum abi abi,
		     const struct mention *mentions, size_t count, const char *stand_in,
		     struct program *program, struct error *err)
{
	__attribute__((cleanup(release))) scmp_filter_ctx context =
		seccomp_init(action_verdict(profile->default_action, profile->default_errno_ret));

	if (!context)
		return FAIL(err, "linux.seccomp.defaultAction: not supported by libseccomp or the kernel");
	if (abi != ABI_NATIVE && (seccomp_arch_remove(context, SCMP_ARCH_NATIVE) < 0 ||
				  seccomp_arch_add(context, abis[abi].token) < 0))
		return FAIL(err, "linux.seccomp.architectures: libseccomp does not support %s",
			    abis[abi].name);

	for (const struct mention *mention = mentions; mention < mentions + count; mention++) {
		const char *name = stand_in ? stand_in : mention->name;
		int result = add_rule(context, mention->rule, name);
		ptrdiff_t index = mention->rule - profile->rules.at;

		if (result == 0)
			result = put_first(context, name);
		if (result == -EEXIST)
			return FAIL(err, "linux.seccomp.syscalls[%td]: contradicts an earlier rule for %s",
				    index, mention->name);
		if (result < 0)
			return FAIL_CODE(err, -result, "linux.seccomp.syscalls[%td]: %s", index,
					 mention->name);
	}
	return export_program(arena, context, program, err);
}
