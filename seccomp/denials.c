#include "seccomp/denials.h"

#include "seccomp/abi.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int denials_serve(int listener, const struct filter *filter, struct syscall_denials *denials)
{
	struct seccomp_notif request = { 0 };

	/* ENOENT: a signal took the caller away. */
	if (syscall(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
		return errno == ENOENT || errno == EINTR ? 0 : -1;

	uint32_t number = (uint32_t)request.data.nr;
	if (request.data.arch == NATIVE_AUDIT_ARCH && number < DENIAL_NUMBERS)
		denials->by_number[number]++;
	else
		denials->other++;

	uint32_t verdict = filter_verdict(filter, &request.data);
	bool has_errno = (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO;
	struct seccomp_notif_resp response = { .id = request.id,
					       .error = has_errno ? -(int)(verdict & SECCOMP_RET_DATA)
								  : -EPERM };

	if (TEMP_FAILURE_RETRY(syscall(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_SEND, &response)) < 0 &&
	    errno != ENOENT)
		return -1;
	return 0;
}
