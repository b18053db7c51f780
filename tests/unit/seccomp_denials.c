/* Against the kernel: a thread takes the filter, and the test answers its listener. */
#include "seccomp/denials.h"
#include "tests/unit/seccomp.h"

#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct filter filter;
static struct syscall_denials denials;
static int listener;
static pthread_barrier_t loaded;

static int errno_of(long result)
{
	return result < 0 ? errno : 0;
}

static void *make_calls(void *results)
{
	int *next = results;

	*next++ = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || filter_load(&filter, &listener) < 0;
	pthread_barrier_wait(&loaded);
	*next++ = errno_of(syscall(SYS_getppid));
	*next++ = errno_of(syscall(SYS_getpgid, 0));
	*next++ = errno_of(syscall(SYS_keyctl, -1));
	*next++ = errno_of(syscall(SYS_keyctl, -1));
	*next++ = errno_of(syscall(SYS_clone3, NULL, 0));
	*next++ = errno_of(
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, NULL));
	return NULL;
}

TEST(denials_are_counted_and_keep_their_errno)
{
	const int expected[] = { 0, 0, EXDEV, EPERM, EPERM, ENOSYS, EBUSY };
	struct seccomp_profile profile = { ACTION_ALLOW };
	struct filter_request request = { &profile, &(struct seccomp_allowlist){ true }, true };
	int results[ARRAY_LEN(expected)];
	pthread_t thread;

	add_rule(&profile, "getpgid clone3", ACTION_ERRNO)->errno_ret = (struct opt_u32){ true, EXDEV };
	ASSERT_OK(filter_build(arena, &request, -1, &filter, err));
	ck_assert(filter.counts && !filter.notifies);
	ck_assert_uint_eq(filter_verdict(&filter, CALL("getpgid", 0)), ERRNO(EXDEV));

	pthread_barrier_init(&loaded, NULL, 2);
	ck_assert_int_eq(pthread_create(&thread, NULL, make_calls, results), 0);
	pthread_barrier_wait(&loaded);
	ck_assert_int_ge(listener, 0);
	for (struct pollfd wait = { listener, POLLIN }; poll(&wait, 1, -1) > 0 && wait.revents & POLLIN;)
		ck_assert_int_eq(denials_serve(listener, &filter, &denials), 0);
	pthread_join(thread, NULL);

	ck_assert_mem_eq(results, expected, sizeof(expected));
	ck_assert_uint_eq(denials.by_number[SYS_getpgid], 1);
	ck_assert_uint_eq(denials.by_number[SYS_keyctl], 2);
	ck_assert_uint_eq(denials.by_number[SYS_clone3], 0);
}

TEST(a_profile_that_notifies_keeps_the_listener_for_itself)
{
	struct seccomp_profile profile = { ACTION_ALLOW };
	struct filter_request request = { &profile, &(struct seccomp_allowlist){ true }, true };

	add_rule(&profile, "mkdirat keyctl", ACTION_NOTIFY);
	ASSERT_OK(filter_build(arena, &request, -1, &filter, err));
	ck_assert(filter.notifies && !filter.counts);
	ck_assert_uint_eq(filter_verdict(&filter, CALL("mkdirat", 0)), SECCOMP_RET_USER_NOTIF);
	ck_assert_uint_eq(filter_verdict(&filter, CALL("keyctl", 0)), ERRNO(EPERM));
}

TEST(a_call_is_named_or_else_numbered)
{
	ck_assert_str_eq(syscall_name(arena, SYS_keyctl), "keyctl");
	ck_assert_str_eq(syscall_name(arena, 470), "listns");
	ck_assert_str_eq(syscall_name(arena, 511), "511");
}
