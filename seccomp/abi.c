#include "seccomp/abi.h"

#include "runtime/base/text.h"
#include "seccomp/denials.h"
#include "seccomp/names.h"

#include <linux/audit.h>
#include <seccomp.h>
#include <stdlib.h>

#define X32_BIT 0x40000000U

const struct abi_facts abis[ABI_COUNT] = {
	[ABI_X86_64] = { "SCMP_ARCH_X86_64", ABI_X86_64, SCMP_ARCH_X86_64, AUDIT_ARCH_X86_64, 0,
			 X32_BIT - 1 },
	[ABI_X32] = { "SCMP_ARCH_X32", ABI_X86_64, SCMP_ARCH_X32, AUDIT_ARCH_X86_64, X32_BIT,
		      UINT32_MAX - 1 },
	[ABI_X86] = { "SCMP_ARCH_X86", ABI_X86_64, SCMP_ARCH_X86, AUDIT_ARCH_I386, 0, UINT32_MAX - 1 },
	[ABI_AARCH64] = { "SCMP_ARCH_AARCH64", ABI_AARCH64, SCMP_ARCH_AARCH64, AUDIT_ARCH_AARCH64, 0,
			  UINT32_MAX - 1 },
	[ABI_ARM] = { "SCMP_ARCH_ARM", ABI_AARCH64, SCMP_ARCH_ARM, AUDIT_ARCH_ARM, 0, UINT32_MAX - 1 },
};

#define EVERY_ABI (~0U)
#define X86_64_AND_X32 (1U << ABI_X86_64 | 1U << ABI_X32)

/*
 * Calls that some supported libseccomp has no name for. Without them a rule about one would be lost.
 * From 424 on, a call has the same number in every ABI.
 */
static const struct recent_call {
	char name[24];
	int number;
	unsigned abis;
} recent_calls[] = {
	{ "riscv_hwprobe", 258, 0 },
	{ "uretprobe", 335, X86_64_AND_X32 },
	{ "uprobe", 336, X86_64_AND_X32 },
	{ "close_range", 436, EVERY_ABI },
	{ "openat2", 437, EVERY_ABI },
	{ "pidfd_getfd", 438, EVERY_ABI },
	{ "faccessat2", 439, EVERY_ABI },
	{ "process_madvise", 440, EVERY_ABI },
	{ "epoll_pwait2", 441, EVERY_ABI },
	{ "mount_setattr", 442, EVERY_ABI },
	{ "quotactl_fd", 443, EVERY_ABI },
	{ "landlock_create_ruleset", 444, EVERY_ABI },
	{ "landlock_add_rule", 445, EVERY_ABI },
	{ "landlock_restrict_self", 446, EVERY_ABI },
	{ "memfd_secret", 447, ~(1U << ABI_ARM) },
	{ "process_mrelease", 448, EVERY_ABI },
	{ "futex_waitv", 449, EVERY_ABI },
	{ "set_mempolicy_home_node", 450, EVERY_ABI },
	{ "cachestat", 451, EVERY_ABI },
	{ "fchmodat2", 452, EVERY_ABI },
	{ "map_shadow_stack", 453, EVERY_ABI },
	{ "futex_wake", 454, EVERY_ABI },
	{ "futex_wait", 455, EVERY_ABI },
	{ "futex_requeue", 456, EVERY_ABI },
	{ "statmount", 457, EVERY_ABI },
	{ "listmount", 458, EVERY_ABI },
	{ "lsm_get_self_attr", 459, EVERY_ABI },
	{ "lsm_set_self_attr", 460, EVERY_ABI },
	{ "lsm_list_modules", 461, EVERY_ABI },
	{ "mseal", 462, EVERY_ABI },
	{ "setxattrat", 463, EVERY_ABI },
	{ "getxattrat", 464, EVERY_ABI },
	{ "listxattrat", 465, EVERY_ABI },
	{ "removexattrat", 466, EVERY_ABI },
	{ "open_tree_attr", 467, EVERY_ABI },
	{ "file_getattr", 468, EVERY_ABI },
	{ "file_setattr", 469, EVERY_ABI },
	{ "listns", 470, EVERY_ABI },
	{ "rseq_slice_yield", 471, EVERY_ABI },
};

static int recent_number(enum abi abi, const struct recent_call *call)
{
	return call->abis & 1U << abi ? (int)abis[abi].first + call->number : SYSCALL_ABSENT;
}

int abi_syscall_number(enum abi abi, const char *name)
{
	int number = seccomp_syscall_resolve_name_arch(abis[abi].token, name);

	if (number >= 0)
		return text_equal(name, "socketcall") || text_equal(name, "ipc") ? SYSCALL_MULTIPLEXED
										 : number;
	/* libseccomp has a negative stand-in both for an absent call and for a multiplexed one. */
	if (number != __NR_SCMP_ERROR)
		return seccomp_syscall_resolve_name_rewrite(abis[abi].token, name) >= 0 ? SYSCALL_MULTIPLEXED
											: SYSCALL_ABSENT;
	for (size_t i = 0; i < ARRAY_LEN(recent_calls); i++)
		if (text_equal(recent_calls[i].name, name))
			return recent_number(abi, &recent_calls[i]);
	return SYSCALL_UNKNOWN;
}

bool syscall_is_known(const char *name)
{
	return abi_syscall_number(ABI_NATIVE, name) != SYSCALL_UNKNOWN;
}

const char *syscall_name(struct arena *arena, int number)
{
	if (number < 0)
		return arena_printf(arena, "%d", number);
	for (size_t i = 0; i < ARRAY_LEN(recent_calls); i++)
		if (recent_number(ABI_NATIVE, &recent_calls[i]) == number)
			return recent_calls[i].name;

	char *known = seccomp_syscall_resolve_num_arch(abis[ABI_NATIVE].token, number);
	const char *name = known ? arena_strdup(arena, known) : arena_printf(arena, "%d", number);

	free(known);
	return name;
}
