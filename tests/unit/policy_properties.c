/* Random policies applied to random configs. A failure prints both. */
#include "runtime/policy/apply/step.h"
#include "tests/unit/policy_samples.h"

#include <stdlib.h>

#define CASES_PER_SEED 600
#define ONE_OF(...)                                                                                          \
	one_of((const char *const[]){ __VA_ARGS__ }, ARRAY_LEN(((const char *const[]){ __VA_ARGS__ })))

static unsigned state;
static const char *current;

#define ASSERT_THAT(condition)                                                                               \
	((condition) ? (void)0 : ck_abort_msg("%s is false for %.3000s", #condition, current))

static const char *one_of(const char *const *choices, size_t count)
{
	return choices[(size_t)rand_r(&state) % count];
}

static const char *some_policy(void)
{
	return arena_printf(arena,
			    "'user': {'allowRoot': %s}, 'capabilities': [%s], 'readOnlyRoot': %s, 'noSwap': "
			    "%s, 'tmpfs': {%s}, "
			    "'limits': {'memory': %s, 'cpus': %s, 'pids': %s, 'openFiles': %s, 'coreSize': "
			    "%s}, 'ceilings': {%s}, "
			    "'timeout': %s, 'openAnnotations': [%s]",
			    ONE_OF("false", "false", "true"), ONE_OF("", "'kill'", "'sys_admin', 'chown'"),
			    ONE_OF("true", "false"), ONE_OF("true", "true", "false"),
			    ONE_OF("", "'/workspace': false",
				   "'/m/deep': {'size': '1m'}, '/workspace/cache': {'size': '1m'}"),
			    ONE_OF("null", "'none'", "'1m'", "'4g'"),
			    ONE_OF("null", "'none'", "0.01", "3.333"), ONE_OF("null", "'none'", "2048", "3"),
			    ONE_OF("null", "'none'", "100", "30000", "600000"),
			    ONE_OF("null", "'none'", "'1m'"),
			    ONE_OF("", "", "'memory': '2g', 'cpus': 2, 'pids': 5000, 'openFiles': 70000"),
			    ONE_OF("null", "'1m'"),
			    ONE_OF("", "'sbx.memory', 'sbx.cpus', 'sbx.pids', 'sbx.timeout', "
				       "'sbx.workspace-size', 'sbx.open-files'"));
}

static const char *some_mount(void)
{
	const char *destination =
		ONE_OF("/m", "/tmp", "/workspace", "/workspace/in", "/etc/hosts", "/", "/home");

	return arena_printf(arena, "{'destination': '%s', %s, %s]}", destination,
			    ONE_OF("'type': 'tmpfs', 'options': ['nodev'",
				   "'source': '/usr', 'options': ['rbind'",
				   "'source': '/x/hosts', 'options': ['bind'"),
			    ONE_OF("'ro'", "'rw'", "'rro'", "'ro', 'rrw'", "'rro', 'rw'", "'noexec'"));
}

static const char *some_process(void)
{
	const char *set = ONE_OF("", "'CAP_KILL'", "'CAP_KILL', 'CAP_CHOWN'");

	return arena_printf(arena,
			    "'env': [%s], 'noNewPrivileges': %s, 'capabilities': {'bounding': [%s], "
			    "'permitted': [%s], 'effective': [%s]}, "
			    "'rlimits': [{'type': '%s', 'soft': %s, 'hard': %s}]",
			    ONE_OF("", "'HOME=/root'", "'HOME=/home/a', 'SBX_TIMEOUT=5'"),
			    ONE_OF("true", "false"), set, set, set,
			    ONE_OF("RLIMIT_NOFILE", "RLIMIT_CORE", "RLIMIT_NPROC"), ONE_OF("0", "50"),
			    ONE_OF("50", "20000", "524288", "18446744073709551615"));
}

static const char *some_linux(void)
{
	return arena_printf(
		arena,
		"'maskedPaths': [%s], 'resources': {'memory': {%s}, 'cpu': {'quota': %s, 'period': %s}, "
		"'pids': {'limit': %s}, 'devices': [%s]}",
		ONE_OF("", "'/secret', '/proc/kcore'"),
		ONE_OF("", "'limit': -1", "'limit': 0, 'swap': 0", "'swap': 2097152", "'limit': 1048576",
		       "'limit': 1048576, 'swap': -1", "'limit': 1073741824, 'swap': 2147483648",
		       "'limit': 268435456, 'swap': 1073741824"),
		ONE_OF("null", "-1", "0", "1000", "33333", "900000"),
		ONE_OF("null", "0", "1000", "33333", "1000000"), ONE_OF("-1", "0", "1", "2048", "4194304"),
		ONE_OF("", "{'allow': false, 'access': 'rwm'}",
		       "{'allow': true, 'type': 'b', 'access': 'm'}, {'allow': false, 'type': 'c', 'major': "
		       "1, 'minor': 5, 'access': 'w'}"));
}

static struct request some_request(void)
{
	struct request request = { some_policy() };

	request.top = arena_printf(arena, "'mounts': [%s, %s], 'annotations': {%s, %s}", some_mount(),
				   some_mount(), ONE_OF("'a': 'b'", "'io.container.manager': 'libpod'"),
				   ONE_OF("'c': 'd'", "'sbx.memory': '512m'", "'sbx.memory': '2g'",
					  "'sbx.cpus': '0.3'", "'sbx.cpus': '1.5'", "'sbx.pids': '2048'",
					  "'sbx.timeout': '2m'", "'sbx.workspace-size': '1m'",
					  "'sbx.open-files': '10'"));
	request.process = some_process();
	request.linux_members = some_linux();
	request.user = ONE_OF("'uid': 0, 'gid': 0, 'additionalGids': [0, 4]", "'uid': 7, 'gid': 0",
			      "'uid': 7, 'gid': 7");
	current = arena_printf(arena, "%s\n%s\n%s\n%s\n%s", request.policy, request.top, request.process,
			       request.linux_members, request.user);
	return request;
}

static uint64_t or_infinite(struct opt_i64 limit)
{
	return limit.set && limit.value > 0 ? (uint64_t)limit.value : UINT64_MAX;
}

static double cpu_share(const struct cpu_limits *cpu)
{
	if (or_infinite(cpu->quota) == UINT64_MAX)
		return 1e30;
	return (double)cpu->quota.value / (double)(cpu->period.value ? cpu->period.value : 100000);
}

static void assert_no_more_resources(const struct cgroup_limits *before, const struct cgroup_limits *after)
{
	size_t allowed = 0, denied = 0;

	ASSERT_THAT(or_infinite(after->memory.limit) <= or_infinite(before->memory.limit));
	ASSERT_THAT(or_infinite(after->memory.swap) <= or_infinite(before->memory.swap));
	ASSERT_THAT(or_infinite(after->pids) <= or_infinite(before->pids));
	ASSERT_THAT(cpu_share(&after->cpu) <= cpu_share(&before->cpu));
	EACH(rule, before->devices)
		*(rule->allow ? &allowed : &denied) += 1;
	EACH(rule, after->devices)
		ASSERT_THAT(!rule->allow || allowed-- > 0);
	ASSERT_THAT(after->devices.len >= denied);
}

/* What the program holds once it has been executed. */
static uint64_t held(const struct process_spec *process)
{
	return process->user.uid == 0 ? process->capabilities.bounding : process->capabilities.ambient;
}

static void assert_no_more_privilege(const struct process_spec *before, const struct process_spec *after)
{
	ASSERT_THAT((after->capabilities.bounding & ~before->capabilities.bounding) == 0);
	ASSERT_THAT((held(after) & ~held(before)) == 0);
	ASSERT_THAT(after->no_new_privileges);
	ASSERT_THAT(after->user.uid == before->user.uid || before->user.uid == 0);
	ASSERT_THAT(after->user.gid == before->user.gid || before->user.gid == 0);
	ASSERT_THAT(after->user.groups.len <= before->user.groups.len);
	for (size_t i = 0; i < before->rlimits.len; i++) {
		const struct rlimit_spec *was = &before->rlimits.at[i], *is = &after->rlimits.at[i];

		ASSERT_THAT(is->type == was->type && is->soft <= was->soft && is->hard <= was->hard &&
			    is->soft <= is->hard);
	}
}

static bool is_read_only(const struct mount_spec *mount)
{
	struct mount_options options = { 0 };

	ASSERT_OK(mount_options_parse(arena, mount, &options, err));
	return mount_is_read_only(&options);
}

/* The config's mounts stay, in order, and all that comes between them is the policy's tmpfs. */
static void assert_no_more_files(const struct spec *before, const struct spec *after)
{
	size_t next = 0;

	ASSERT_THAT(after->root_readonly >= before->root_readonly);
	EACH(path, before->masked_paths)
		ASSERT_THAT(strings_contain(&after->masked_paths, *path));
	EACH(mount, after->mounts) {
		if (text_equal(mount->source, "tmpfs"))
			continue;
		ASSERT_THAT(next < before->mounts.len);

		const struct mount_spec *was = &before->mounts.at[next++];
		ASSERT_THAT(text_equal(mount->destination, was->destination) &&
			    is_read_only(mount) >= is_read_only(was));
	}
	ASSERT_THAT(next == before->mounts.len);
}

static const unsigned seeds[] = { 1, 2, 3, 4, 5, 6, 7, 8 };

TEST_EACH(a_policy_never_loosens_a_config_and_applying_it_twice_changes_nothing, seeds, seed)
{
	unsigned accepted = 0;

	state = *seed;
	for (unsigned i = 0; i < CASES_PER_SEED; i++, arena_free(arena)) {
		struct request request = some_request();
		struct applied applied = { 0 };
		struct spec before;

		if (apply_request(&request, &applied) < 0)
			continue;
		accepted++;
		ASSERT_OK(read_request(&request, &before));
		assert_no_more_resources(&before.limits, &applied.spec.limits);
		assert_no_more_privilege(before.process, applied.spec.process);
		assert_no_more_files(&before, &applied.spec);

		const char *once = spec_text(&applied.spec);
		ASSERT_OK(spec_read(arena, quoted_tree(once), &applied.spec, err));
		if (apply_as_root(&applied) < 0)
			ck_abort_msg("%s, the second time, for %.3000s", err->message, current);
		ASSERT_THAT(text_equal(spec_text(&applied.spec), once));
	}
	ck_assert_uint_gt(accepted, CASES_PER_SEED / 2);
}
