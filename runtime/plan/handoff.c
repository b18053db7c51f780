#include "runtime/plan/handoff.h"

#include <linux/audit.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define NATIVE_ABI AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_ABI AUDIT_ARCH_AARCH64
#else
#error "sbx runs on x86-64 and arm64"
#endif

/* Any descriptor beyond the standard streams. */
#define SOME_FD 64

int handoff_check(const struct filter *filter, bool no_new_privileges, struct error *err)
{
	bool has_listener = filter->notifies || filter->counts;
	const struct {
		const char *name;
		int number;
		bool made;
		bool may_notify; /* it comes after the listener is handed over */
	} calls[] = {
		{ "capset", SYS_capset, !no_new_privileges, false },
		{ "sendmsg", SYS_sendmsg, has_listener, false },
		{ "write", SYS_write, !has_listener, false },
		{ "read", SYS_read, true, true },
		{ "execve", SYS_execve, true, true },
	};

	for (size_t i = 0; filter->length > 0 && i < ARRAY_LEN(calls); i++) {
		struct seccomp_data call = { .nr = calls[i].number, .arch = NATIVE_ABI, .args = { SOME_FD } };
		uint32_t action = filter_verdict(filter, &call) & SECCOMP_RET_ACTION_FULL;

		if (!calls[i].made || action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
		    (action == SECCOMP_RET_USER_NOTIF && calls[i].may_notify))
			continue;
		return FAIL(err,
			    "linux.seccomp: the filter must allow %s, which sbx calls to start the program",
			    calls[i].name);
	}
	return 0;
}
