#include "seccomp/compile/cache.h"
#include "tests/unit/seccomp.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char path[] = "/tmp/sbx-cache.XXXXXX";
static int dir;

static struct strings entries(void)
{
	struct strings list = { 0 };
	glob_t found = { 0 };

	glob(arena_printf(arena, "%s/*", path), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		VEC_PUSH(arena, &list, arena_strdup(arena, found.gl_pathv[i]));
	globfree(&found);
	return list;
}

static void make_cache(void)
{
	ck_assert_ptr_nonnull(mkdtemp(path));
	dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void remove_cache(void)
{
	struct strings all = entries();

	EACH(entry, all)
		unlink(*entry);
	ck_assert_int_eq(rmdir(path), 0);
}

static struct seccomp_profile *failing_with(uint32_t number)
{
	struct seccomp_profile *profile = ARENA_NEW(arena, struct seccomp_profile);

	profile->default_action = ACTION_ALLOW;
	add_rule(profile, "mkdirat", ACTION_ERRNO)->errno_ret = (struct opt_u32){ true, number };
	return profile;
}

static bool builds_rightly(uint32_t number)
{
	struct filter filter;

	return filter_build(arena, &(struct filter_request){ failing_with(number) }, dir, &filter, err) ==
		       0 &&
	       filter_verdict(&filter, CALL("mkdirat", 0)) == ERRNO(number);
}

static bool is_cached(const struct filter_request *request)
{
	return cache_find(arena, dir, cache_key(arena, request), &(struct program){ 0 });
}

TEST(a_filter_comes_from_the_cache_the_second_time)
{
	const struct sock_filter marker[] = { BPF_STMT(BPF_RET | BPF_K, ERRNO(99)) };
	struct filter_request request = { failing_with(99) };
	struct filter filter;

	make_cache();
	cache_store(arena, dir, cache_key(arena, &request), (struct program){ marker, 1 });
	ASSERT_OK(filter_build(arena, &request, dir, &filter, err));
	ck_assert_uint_eq(filter.length, 1);
	ck_assert_uint_eq(filter.code->k, ERRNO(99));
	remove_cache();
}

#define ASSERT_NEW_KEY(change)                                                                               \
	do {                                                                                                 \
		cache_store(arena, dir, cache_key(arena, &request),                                          \
			    (struct program){ &(struct sock_filter){ 0 }, 1 });                              \
		ck_assert(is_cached(&request));                                                              \
		change;                                                                                      \
		ck_assert_msg(!is_cached(&request), "the key ignores %s", #change);                          \
	} while (0)

TEST(every_input_is_in_the_key)
{
	struct seccomp_profile *profile = failing_with(1);
	struct seccomp_rule *rule = profile->rules.at;
	struct seccomp_allowlist allowlist = { true };
	struct filter_request request = { profile };

	make_cache();
	ASSERT_NEW_KEY(profile->default_action = ACTION_ERRNO);
	ASSERT_NEW_KEY(profile->default_errno_ret.set = true);
	ASSERT_NEW_KEY(profile->default_errno_ret.value = 2);
	ASSERT_NEW_KEY(profile->architectures = words("SCMP_ARCH_X86"));
	ASSERT_NEW_KEY(rule->names = words("mkdir at"));
	ASSERT_NEW_KEY(rule->action = ACTION_TRACE);
	ASSERT_NEW_KEY(rule->errno_ret.value = 2);
	ASSERT_NEW_KEY(add_condition(rule, 0, COMPARE_NE, 0));
	ASSERT_NEW_KEY(rule->conditions.at->index = 1);
	ASSERT_NEW_KEY(rule->conditions.at->op = COMPARE_LT);
	ASSERT_NEW_KEY(rule->conditions.at->value = UINT64_C(1) << 63);
	ASSERT_NEW_KEY(rule->conditions.at->value_two = UINT64_C(1) << 63);
	ASSERT_NEW_KEY(request.allowlist = &allowlist);
	ASSERT_NEW_KEY(allowlist.added = words("bpf"));
	ASSERT_NEW_KEY(allowlist.removed = words("ptrace"));
	ASSERT_NEW_KEY(request.count_denials = true);
	ASSERT_NEW_KEY(request.profile = NULL);
	remove_cache();
}

static void assert_rebuilt(void)
{
	ck_assert(!is_cached(&(struct filter_request){ failing_with(1) }));
	ck_assert(builds_rightly(1));
	ck_assert(is_cached(&(struct filter_request){ failing_with(1) }));
}

TEST(an_entry_that_is_damaged_or_not_private_is_rebuilt)
{
	struct bytes good;

	make_cache();
	assert_rebuilt();

	const char *entry = entries().at[0];
	ASSERT_OK(file_read(arena, dir, entry, 4096, &good, err));
	for (size_t i = 0; i < good.length; i++) {
		ASSERT_OK(file_replace(dir, entry, 0600, good.data, i, err));
		assert_rebuilt();
		good.data[i] ^= 1;
		ASSERT_OK(file_replace(dir, entry, 0600, good.data, good.length, err));
		good.data[i] ^= 1;
		assert_rebuilt();
	}
	ck_assert_int_eq(chmod(entry, 0666), 0);
	assert_rebuilt();
	ck_assert(unlink(entry) == 0 && mkfifo(entry, 0600) == 0);
	assert_rebuilt();
	remove_cache();
}

TEST(racing_writers_of_many_profiles_stay_right_and_bounded)
{
	int status;

	make_cache();
	for (int i = 0; i < 4; i++)
		if (fork() == 0) {
			for (uint32_t number = 0; number < 4 * CACHE_SLOTS; number++)
				if (!builds_rightly(number))
					_exit(1);
			_exit(0);
		}
	for (int i = 0; i < 4; i++)
		ck_assert(wait(&status) > 0 && status == 0);
	ck_assert_uint_le(entries().len, CACHE_SLOTS);
	remove_cache();
}

TEST(a_cache_that_cannot_be_written_is_no_error)
{
	make_cache();
	remove_cache();
	ck_assert(builds_rightly(1));
}
