#include "runtime/plan/last_calls.h"

#include "seccomp/abi.h"

#include <sys/syscall.h>

/* Any descriptor beyond the standard streams. */
#define SOME_FD 64

/* A call that comes after the listener is handed over may also wait for that listener's answer. */
static bool passes(const struct filter *filter, int number, bool may_notify)
{
	struct seccomp_data call = { .nr = number, .arch = NATIVE_AUDIT_ARCH, .args = { SOME_FD } };
	uint32_t action = filter_verdict(filter, &call) & SECCOMP_RET_ACTION_FULL;

	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
	       (action == SECCOMP_RET_USER_NOTIF && may_notify);
}

int last_calls_check(struct order *order, struct error *err)
{
	const struct filter *filter = &order->filter;

	order->may_send = (filter->notifies || filter->counts) && passes(filter, SYS_sendmsg, false);

	const struct {
		const char *name;
		bool allowed;
	} calls[] = {
		{ "capset", order->no_new_privileges || passes(filter, SYS_capset, false) },
		{ "write", order->may_send || passes(filter, SYS_write, false) },
		{ "read", passes(filter, SYS_read, true) },
		{ "execve", passes(filter, SYS_execve, true) },
	};

	for (size_t i = 0; i < ARRAY_LEN(calls); i++)
		if (!calls[i].allowed)
			return FAIL(err,
				    "linux.seccomp: the filter must allow %s, which sbx calls to start the "
				    "program",
				    calls[i].name);
	return 0;
}
