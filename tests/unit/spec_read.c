#include "tests/unit/spec_samples.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct spec sample(const char *name)
{
	struct spec spec;

	ASSERT_OK(spec_read(arena, sample_tree(name), &spec, err));
	return spec;
}

TEST(the_process_lands_in_its_members)
{
	const struct process_spec *process = sample("every-field").process;
	const struct capability_sets sets = { 1 | UINT64_C(1) << CAP_CHECKPOINT_RESTORE, 2, 4, 8, 16 };

	ck_assert(process->console_size->height == 24 && process->console_size->width == 80);
	ck_assert(process->user.uid == 1000 && process->user.gid == 1001 && process->user.umask.value == 022);
	ck_assert_uint_eq(process->user.groups.at[1], UINT32_MAX - 1);
	ck_assert_str_eq(process->args.at[1], "");
	ck_assert_ptr_null(process->args.at[3]);
	ck_assert(memcmp(&process->capabilities, &sets, sizeof(sets)) == 0);
	ck_assert_int_eq(process->rlimits.at[0].type, RLIMIT_CORE);
	ck_assert(process->rlimits.at[0].soft == 0 && process->rlimits.at[0].hard == UINT64_MAX);
	ck_assert(process->oom_score_adj.set && process->oom_score_adj.value == 0);
	ck_assert(process->scheduler->policy == SCHED_DEADLINE && process->scheduler->nice == -20);
	ck_assert(process->scheduler->runtime == 1000 && process->scheduler->period == 3000);
	ck_assert_str_eq(process->apparmor_profile, "docker-default");
	ck_assert_str_eq(process->final_cpus, "0-3,7");
}

TEST(the_linux_object_lands_in_its_members)
{
	struct spec spec = sample("every-field");
	const struct seccomp_rule *rule = &spec.seccomp->rules.at[1];

	for (enum hook_stage stage = 0; stage < HOOK_STAGES; stage++)
		ck_assert_int_eq(spec.hooks[stage].at[0].path[1], '1' + (int)stage);
	ck_assert_str_eq(spec.namespaces[NS_NET].path, "/run/netns/a");
	ck_assert(spec.namespaces[NS_TIME].present && !spec.namespaces[NS_TIME].path);
	ck_assert(spec.uid_maps.at[1].host_id == 100000 && spec.gid_maps.at[0].size == UINT32_MAX);
	ck_assert(spec.monotonic_offset->seconds == -5 && spec.boottime_offset->seconds == 9);
	ck_assert(spec.devices.at[0].type == S_IFCHR && spec.devices.at[0].minor == 229);
	ck_assert_str_eq(spec.net_devices.at[1].host_name, "eth1");
	ck_assert_ptr_null(spec.net_devices.at[1].name);
	ck_assert_uint_eq(spec.root_propagation, MS_SLAVE | MS_REC);
	ck_assert_str_eq(spec.masked_paths.at[0], "/proc/kcore");
	ck_assert(spec.personality.set && spec.personality.value == 0);
	ck_assert(spec.seccomp->flags & SECCOMP_FILTER_FLAG_LOG);
	ck_assert(rule->action == ACTION_TRACE && rule->errno_ret.set);
	ck_assert(rule->conditions.at[0].value == UINT64_MAX &&
		  rule->conditions.at[0].op == COMPARE_MASKED_EQ);
}

TEST(the_resources_land_in_their_members)
{
	struct cgroup_limits limits = sample("every-field").limits;

	ck_assert_uint_eq(limits.devices.at[1].access, DEVICE_READ | DEVICE_MKNOD);
	ck_assert(limits.devices.at[1].type == DEVICE_BLOCK && limits.devices.at[1].minor.set);
	ck_assert(limits.memory.limit.value == 1 && limits.memory.reservation.value == 2);
	ck_assert(limits.memory.swap.value == -1 && limits.memory.kernel_tcp.value == 5);
	ck_assert(limits.memory.disable_oom_killer.set && !limits.memory.disable_oom_killer.value);
	ck_assert(limits.cpu.quota.value == 8 && limits.cpu.burst.value == 9 &&
		  limits.cpu.period.value == 10);
	ck_assert(limits.pids.set && limits.pids.value == 0);
	ck_assert(limits.io.read_bps.at[0].rate == 17 && limits.io.write_bps.at[0].rate == 18);
	ck_assert(limits.io.read_iops.at[0].rate == 19 && limits.io.write_iops.at[0].rate == 20);
	ck_assert_str_eq(limits.rdma.at[0].device, "mlx5_1");
	ck_assert(limits.rdma.at[0].handles.value == 24 && limits.rdma.at[0].objects.value == 25);
}

static const char *const engines[] = { "docker", "containerd", "kubernetes", "podman-rootless" };

TEST_EACH(a_config_from_an_engine_is_read_and_its_process_is_valid, engines, engine)
{
	struct spec spec = sample(*engine);

	ck_assert(spec.namespaces[NS_PID].present);
	ck_assert_uint_gt(spec.mounts.len, 5);
	ASSERT_OK(process_validate(spec.process, err));
}

static const struct {
	const char *written, *plain;
} alike[] = {
	{ "'process': null, 'mounts': null, 'hooks': null, 'linux': null", "'linux': {}" },
	{ "'linux': {'resources': null, 'seccomp': null, 'sysctl': {'a': null}}", "'linux': {}" },
	{ "'hostname': '', 'linux': {'rootfsPropagation': '', 'cgroupsPath': ''}", "'linux': {}" },
	{ "'windows': {'a': [1]}, 'next': 1, 'linux': {'resources': {'gpu': {}}}", "'linux': {}" },
	{ "'linux': {'namespaces': [{'type': 'pid', 'path': ''}]}",
	  "'linux': {'namespaces': [{'type': 'pid'}]}" },
	{ "'linux': {'resources': {'devices': [{'allow': true, 'type': 'a', 'major': -1, 'minor': -1}]}}",
	  "'linux': {'resources': {'devices': [{'allow': true, 'access': 'mrw'}]}}" },
	{ "'linux': {'devices': [{'path': '/a', 'type': 'u', 'major': 1, 'minor': 3, 'fileMode': 8630}]}",
	  "'linux': {'devices': [{'path': '/a', 'type': 'c', 'major': 1, 'minor': 3, 'fileMode': 438}]}" },
	{ "'linux': {'seccomp': {'defaultAction': 'SCMP_ACT_KILL'}}",
	  "'linux': {'seccomp': {'defaultAction': 'SCMP_ACT_KILL_THREAD'}}" },
};

TEST_EACH(other_spellings_give_the_same_spec, alike, row)
{
	struct spec written, plain;

	ASSERT_OK(read_config_with(row->written, &written));
	ASSERT_OK(read_config_with(row->plain, &plain));
	ck_assert_str_eq(spec_text(&written), spec_text(&plain));
}

TEST(an_unknown_capability_is_kept_once_and_grants_nothing)
{
	struct spec spec;

	ASSERT_OK(read_config_with("'process': {'cwd': '/', 'args': ['a'], 'capabilities': "
				   "{'bounding': ['CAP_NEW', 'CAP_KILL'], 'ambient': ['CAP_NEW']}}",
				   &spec));
	ck_assert_uint_eq(spec.process->capabilities.bounding, 1U << CAP_KILL);
	ck_assert_uint_eq(spec.process->capabilities.ambient, 0);
	ck_assert_uint_eq(spec.process->unknown_capabilities.len, 1);
}

TEST(every_capability_has_a_name_that_leads_back_to_it)
{
	for (unsigned number = 0; number <= CAP_CHECKPOINT_RESTORE; number++)
		ck_assert_int_eq(capability_number(capability_name(number)), (int)number);
}

TEST(a_process_from_flags_meets_the_rules_of_a_file)
{
	struct process_spec *process = sample("every-field").process;

	ASSERT_OK(process_validate(process, err));
	VEC_PUSH(arena, &process->env, "NAME");
	ASSERT_FAILS(process_validate(process, err), "process.env[2]: expected NAME=VALUE");
	process->args.len = process->env.len = 0;
	ASSERT_FAILS(process_validate(process, err), "process.args: must not be empty");
}

TEST(the_first_separator_of_a_sysctl_decides)
{
	ck_assert_str_eq(sysctl_path(arena, "net.ipv4.conf.eth0/1.arp"), "net/ipv4/conf/eth0.1/arp");
	ck_assert_str_eq(sysctl_path(arena, "net/ipv4/conf/eth0.1/arp"), "net/ipv4/conf/eth0.1/arp");
}

TEST(a_number_list_fills_its_mask_and_no_more)
{
	unsigned long mask = ~0UL;

	ASSERT_OK(number_list_parse("0-3, 7,2", &mask, 1, err));
	ck_assert_uint_eq(mask, 0x8f);
	ASSERT_FAILS(number_list_parse("64", &mask, 1, err), "is not a list such as");
	ASSERT_FAILS(number_list_parse("1,", &mask, 1, err), "is not a list such as");
	ASSERT_FAILS(number_list_parse("3-1", &mask, 1, err), "runs backwards");
}
