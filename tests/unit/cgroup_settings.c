/* linux.resources, as the writes that impose it. */
#include "cgroup/limits/settings.h"
#include "runtime/spec/spec.h"
#include "tests/unit/unit.h"

/* Gives "FILE=VALUE; ..." or the error. The JSON has single quotes. */
static const char *translate(const char *resources, enum cgroup_version version,
			     const struct limits_in_force *in_force, struct settings *settings)
{
	char *text = arena_strdup(arena, resources);
	struct cgroup_limits limits = { 0 };
	const char *writes = "";
	struct json *root;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	ASSERT_OK(json_parse(arena, text, strlen(text), &root, err));
	if (limits_read(arena, root, &limits, err) < 0 ||
	    settings_from_limits(arena, &limits, version, in_force, settings, err) < 0)
		return err->message;
	EACH(setting, *settings)
		writes = arena_printf(arena, "%s%s%s=%s", writes, *writes ? "; " : "", setting->file,
				      setting->value);
	return writes;
}

static const struct {
	const char *resources, *v1, *v2;
} accepted[] = {
	{ "{'memory': {'limit': 0, 'swap': 0, 'reservation': 0, 'kernel': 0}, 'blockIO': {'weight': 0},"
	  " 'cpu': {'shares': 0, 'quota': 0, 'period': 0, 'realtimeRuntime': 0, 'cpus': ''}}",
	  "", "" },
	{ "{'memory': {'limit': 4096, 'swap': 12288, 'reservation': 100}}",
	  "memory.limit_in_bytes=4096; memory.memsw.limit_in_bytes=12288; memory.soft_limit_in_bytes=100",
	  "memory.max=4096; memory.swap.max=8192; memory.low=100" },
	{ "{'memory': {'limit': 4096, 'swap': 4096, 'swappiness': 0, 'useHierarchy': true}}",
	  "memory.limit_in_bytes=4096; memory.memsw.limit_in_bytes=4096; memory.swappiness=0",
	  "memory.max=4096; memory.swap.max=0" },
	{ "{'memory': {'limit': -1}}", "memory.limit_in_bytes=-1; memory.memsw.limit_in_bytes=-1",
	  "memory.max=max; memory.swap.max=max" },
	{ "{'memory': {'disableOOMKiller': false}}", "memory.oom_control=0", "" },
	{ "{'cpu': {'shares': 1024, 'quota': 5000, 'period': 20000, 'burst': 100, 'idle': 1}}",
	  "cpu.shares=1024; cpu.cfs_period_us=20000; cpu.cfs_quota_us=5000; cpu.cfs_burst_us=100; cpu.idle=1",
	  "cpu.weight=100; cpu.max=5000 20000; cpu.max.burst=100; cpu.idle=1" },
	{ "{'cpu': {'quota': -1}}", "cpu.cfs_quota_us=-1", "cpu.max=max" },
	{ "{'cpu': {'period': 20000}}", "cpu.cfs_period_us=20000", "cpu.max=max 20000" },
	{ "{'cpu': {'cpus': '0-1,3', 'mems': '0'}}", "cpuset.cpus=0-1,3; cpuset.mems=0",
	  "cpuset.cpus=0-1,3; cpuset.mems=0" },
	{ "{'pids': {'limit': 0}}", "pids.max=0", "pids.max=0" },
	{ "{'pids': {'limit': -1}}", "pids.max=max", "pids.max=max" },
	{ "{'blockIO': {'weight': 500, 'weightDevice': [{'major': 8, 'minor': 16, 'weight': 10}]}}",
	  "blkio.bfq.weight=500; blkio.bfq.weight_device=8:16 10",
	  "io.bfq.weight=500; io.bfq.weight=8:16 10" },
	{ "{'blockIO': {'throttleReadBpsDevice': [{'major': 8, 'minor': 0, 'rate': 9}],"
	  " 'throttleWriteIOPSDevice': [{'major': 8, 'minor': 0, 'rate': 0}]}}",
	  "blkio.throttle.read_bps_device=8:0 9; blkio.throttle.write_iops_device=8:0 0",
	  "io.max=8:0 rbps=9; io.max=8:0 wiops=max" },
	{ "{'hugepageLimits': [{'pageSize': '2MB', 'limit': 0}]}",
	  "hugetlb.2MB.limit_in_bytes=0; hugetlb.2MB.rsvd.limit_in_bytes=0",
	  "hugetlb.2MB.max=0; hugetlb.2MB.rsvd.max=0" },
	{ "{'rdma': {'mlx5_1': {'hcaHandles': 3, 'hcaObjects': 0}}}",
	  "rdma.max=mlx5_1 hca_handle=3; rdma.max=mlx5_1 hca_object=0",
	  "rdma.max=mlx5_1 hca_handle=3; rdma.max=mlx5_1 hca_object=0" },
	{ "{'memory': {'kernelTCP': 5, 'disableOOMKiller': true}, 'cpu': {'realtimePeriod': 9, "
	  "'realtimeRuntime': 3},"
	  " 'network': {'classID': 7, 'priorities': [{'name': 'lo', 'priority': 2}]}}",
	  "memory.kmem.tcp.limit_in_bytes=5; memory.oom_control=1; cpu.rt_period_us=9; cpu.rt_runtime_us=3; "
	  "net_cls.classid=7; net_prio.ifpriomap=lo 2",
	  NULL },
	{ "{'pids': {'limit': 5}, 'unified': {'pids.max': '6', 'io.max': '8:0 rbps=2\\n8:16 rbps=3\\n'}}",
	  NULL, "pids.max=5; pids.max=6; io.max=8:0 rbps=2; io.max=8:16 rbps=3" },
};

TEST_EACH(each_field_becomes_its_writes, accepted, row)
{
	struct settings settings = { 0 };

	if (row->v1)
		ck_assert_str_eq(translate(row->resources, CGROUP_V1, NULL, &settings), row->v1);
	if (row->v2)
		ck_assert_str_eq(translate(row->resources, CGROUP_V2, NULL, &settings), row->v2);
}

static const struct {
	enum cgroup_version version;
	const char *resources, *message;
} refused[] = {
	{ CGROUP_V2, "{'memory': {'limit': -2}}", "memory.limit: " },
	{ CGROUP_V2, "{'memory': {'swap': 4096}}", "memory.swap: " },
	{ CGROUP_V1, "{'memory': {'limit': 8192, 'swap': 4096}}", "memory.swap: " },
	{ CGROUP_V1, "{'memory': {'kernel': 4096}}", "memory.kernel: " },
	{ CGROUP_V1, "{'memory': {'swappiness': 101}}", "memory.swappiness: " },
	{ CGROUP_V1, "{'memory': {'useHierarchy': false}}", "memory.useHierarchy: " },
	{ CGROUP_V2, "{'memory': {'kernelTCP': 4096}}", "memory.kernelTCP: cgroup v2 has no" },
	{ CGROUP_V2, "{'memory': {'swappiness': 0}}", "memory.swappiness: cgroup v2 has no" },
	{ CGROUP_V2, "{'memory': {'disableOOMKiller': true}}", "memory.disableOOMKiller: cgroup v2 has no" },
	{ CGROUP_V2, "{'cpu': {'realtimeRuntime': 1}}", "cpu.realtimeRuntime: cgroup v2 has no" },
	{ CGROUP_V2, "{'cpu': {'realtimePeriod': 1}}", "cpu.realtimePeriod: cgroup v2 has no" },
	{ CGROUP_V1, "{'cpu': {'shares': 1}}", "cpu.shares: " },
	{ CGROUP_V2, "{'cpu': {'cpus': '0\\n1'}}", "cpu.cpus: " },
	{ CGROUP_V2, "{'blockIO': {'weight': 5}}", "blockIO.weight: " },
	{ CGROUP_V1, "{'blockIO': {'leafWeight': 50}}", "blockIO.leafWeight: " },
	{ CGROUP_V2, "{'hugepageLimits': [{'pageSize': '../2MB', 'limit': 1}]}", "hugepageLimits[0]" },
	{ CGROUP_V2, "{'network': {'classID': 1}}", "network.classID: cgroup v2 has no" },
	{ CGROUP_V1, "{'network': {'priorities': [{'name': 'lo 1', 'priority': 1}]}}", "network.priorities" },
	{ CGROUP_V2, "{'rdma': {'a b': {'hcaHandles': 1}}}", "rdma" },
	{ CGROUP_V1, "{'unified': {'pids.max': '1'}}", "unified.pids.max: needs cgroup v2" },
	{ CGROUP_V2, "{'unified': {'../pids.max': '1'}}", "unified" },
	{ CGROUP_V2, "{'unified': {'a/pids.max': '1'}}", "unified" },
	{ CGROUP_V2, "{'unified': {'..': '1'}}", "unified" },
	{ CGROUP_V2, "{'unified': {'': '1'}}", "unified" },
	{ CGROUP_V2, "{'unified': {'cgroup.procs': '1'}}", "unified.cgroup.procs: " },
};

TEST_EACH(what_cannot_be_applied_is_refused_by_name, refused, row)
{
	struct settings settings = { 0 };
	const char *result = translate(row->resources, row->version, NULL, &settings);

	ck_assert_msg(result == err->message && strstr(result, row->message), "%s gave %s", row->resources,
		      result);
}

TEST(an_update_of_half_a_file_keeps_the_other_half)
{
	const struct limits_in_force in_force = { .memory = 4096, .cpu_quota = 7000 };
	struct settings settings = { 0 };

	ck_assert_str_eq(translate("{'memory': {'swap': 5000}, 'cpu': {'period': 9000}}", CGROUP_V2,
				   &in_force, &settings),
			 "memory.swap.max=904; cpu.max=7000 9000");
}

TEST(a_limit_that_asks_for_nothing_needs_no_controller)
{
	struct settings settings = { 0 };

	translate("{'memory': {'limit': -1}, 'pids': {'limit': -1}, 'cpu': {'quota': -1, 'idle': 0},"
		  " 'unified': {'cpuset.cpus': '0'}}",
		  CGROUP_V2, NULL, &settings);
	ck_assert_uint_eq(settings_controllers(&settings), CONTROLLER_CPUSET);
}

TEST(no_swap_falls_back_to_swappiness_on_v1)
{
	struct settings settings = { 0 };

	translate("{'memory': {'limit': 4096, 'swap': 4096}}", CGROUP_V1, NULL, &settings);
	ck_assert(settings.at && settings.len == 2);
	ck_assert_int_eq(settings.at[1].absence, ABSENCE_NEEDS_NO_SWAP);
	ck_assert_str_eq(settings.at[1].spare_file, "memory.swappiness");
}

static const uint64_t weights[][2] = {
	{ 1, 1 },
	{ 2, 1 },
	{ 3, 2 },
	{ 100, 17 },
	{ 512, 59 },
	{ 1024, 100 },
	{ 2048, 174 },
	{ 10000, 627 },
	{ 262143, 10000 },
	{ 262144, 10000 },
	{ UINT64_MAX, 10000 },
};

TEST_EACH(shares_become_the_weight_that_other_runtimes_write, weights, row)
{
	ck_assert_uint_eq(cpu_weight_from_shares((*row)[0]), (*row)[1]);
}

TEST(the_ends_of_the_blkio_range_are_the_ends_of_the_io_range)
{
	ck_assert_uint_eq(io_weight_from_blkio(10), 1);
	ck_assert_uint_eq(io_weight_from_blkio(1000), 10000);
}
