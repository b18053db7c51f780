/* Using a finished filter. sbx-init shares this file, so it allocates nothing. */
#include "seccomp/compile/bpf.h"
#include "seccomp/filter.h"

#include <sys/syscall.h>
#include <unistd.h>

uint32_t filter_verdict(const struct filter *filter, const struct seccomp_data *call)
{
	if (!filter->length)
		return SECCOMP_RET_ALLOW;

	uint32_t verdict = bpf_run((struct program){ filter->code, filter->length }, call);
	if (filter->counts && (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_USER_NOTIF)
		return SECCOMP_RET_ERRNO | (verdict & SECCOMP_RET_DATA);
	return verdict;
}

int filter_load(const struct filter *filter, int *listener)
{
	struct sock_fprog program = { (unsigned short)filter->length, (struct sock_filter *)filter->code };
	long result =
		filter->length ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &program) : 0;

	*listener = filter->length && (filter->flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) ? (int)result : -1;
	return result < 0 ? -1 : 0;
}
