#include "runtime/base/number.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/cli/command.h"

#include <fcntl.h>

struct settings {
	const char *file;
	struct cgroup_limits limits;
	struct intel_rdt_spec rdt;
};

static int flag_signed(struct arena *arena, const char *text, void *field, struct error *err)
{
	struct opt_i64 *number = field;

	(void)arena;
	number->set = true;
	return parse_i64(text, INT64_MIN, INT64_MAX, &number->value, err);
}

static int flag_unsigned(struct arena *arena, const char *text, void *field, struct error *err)
{
	struct opt_u64 *number = field;

	(void)arena;
	number->set = true;
	return parse_u64(text, UINT64_MAX, &number->value, err);
}

static int flag_weight(struct arena *arena, const char *text, void *field, struct error *err)
{
	uint64_t weight;

	(void)arena;
	if (parse_u64(text, UINT16_MAX, &weight, err) < 0)
		return -1;
	*(struct opt_u32 *)field = (struct opt_u32){ true, (uint32_t)weight };
	return 0;
}

/* A size, or -1 for no limit. */
static int flag_bytes(struct arena *arena, const char *text, void *field, struct error *err)
{
	uint64_t bytes;

	if (text_equal(text, "-1"))
		return flag_signed(arena, text, field, err);
	if (parse_size(text, &bytes, err) < 0)
		return -1;
	if (bytes > INT64_MAX)
		return FAIL(err, "%s is too large", text);
	*(struct opt_i64 *)field = (struct opt_i64){ true, (int64_t)bytes };
	return 0;
}

#define LIMIT(member, parser) INTO_WITH(struct settings, limits.member, parser)

static const struct flag flags[] = {
	{ "resources", 'r', "FILE", "read a linux.resources object; - is standard input",
	  INTO_WITH(struct settings, file, flag_not_empty) },
	{ "memory", 0, "SIZE", "the memory limit, or -1", LIMIT(memory.limit, flag_bytes) },
	{ "memory-swap", 0, "SIZE", "the limit on memory and swap together, or -1",
	  LIMIT(memory.swap, flag_bytes) },
	{ "memory-reservation", 0, "SIZE", "memory that is reclaimed last",
	  LIMIT(memory.reservation, flag_bytes) },
	{ "kernel-memory", 0, "SIZE", NULL, LIMIT(memory.kernel, flag_bytes) },
	{ "kernel-memory-tcp", 0, "SIZE", NULL, LIMIT(memory.kernel_tcp, flag_bytes) },
	{ "cpu-quota", 0, "MICROSECONDS", "CPU time in each period, or -1", LIMIT(cpu.quota, flag_signed) },
	{ "cpu-period", 0, "MICROSECONDS", "the length of a period", LIMIT(cpu.period, flag_unsigned) },
	{ "cpu-burst", 0, "MICROSECONDS", "unused quota that may be saved up",
	  LIMIT(cpu.burst, flag_unsigned) },
	{ "cpu-share", 0, "SHARES", "the weight against other containers", LIMIT(cpu.shares, flag_unsigned) },
	{ "cpu-idle", 0, "0|1", "run only when nothing else wants to", LIMIT(cpu.idle, flag_signed) },
	{ "cpu-rt-runtime", 0, "MICROSECONDS", "real-time CPU time in each period (cgroup v1)",
	  LIMIT(cpu.realtime_runtime, flag_signed) },
	{ "cpu-rt-period", 0, "MICROSECONDS", "the length of that period (cgroup v1)",
	  LIMIT(cpu.realtime_period, flag_unsigned) },
	{ "cpuset-cpus", 0, "LIST", "the CPUs to use, such as 0-3,7", LIMIT(cpu.cpus, flag_text) },
	{ "cpuset-mems", 0, "LIST", "the memory nodes to use", LIMIT(cpu.mems, flag_text) },
	{ "pids-limit", 0, "COUNT", "the most processes and threads, or -1", LIMIT(pids, flag_signed) },
	{ "blkio-weight", 0, "WEIGHT", "the weight for disk access, 10 to 1000",
	  LIMIT(io.weight, flag_weight) },
	{ "l3-cache-schema", 0, "SCHEMA", "the share of the L3 cache (Intel RDT)",
	  INTO(struct settings, rdt.l3_cache_schema) },
	{ "mem-bw-schema", 0, "SCHEMA", "the share of memory bandwidth (Intel RDT)",
	  INTO(struct settings, rdt.mem_bw_schema) },
	{ 0 },
};

static bool any_byte_set(const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((const char *)data)[i])
			return true;
	return false;
}

static int read_file(struct arena *arena, struct settings *settings, struct error *err)
{
	struct json *root;

	if (any_byte_set(&settings->limits, sizeof(settings->limits)))
		return FAIL(err, "give limits either with --resources or with flags, not both");
	if (json_load(arena, AT_FDCWD, settings->file, &root, err) < 0)
		return -1;
	if (limits_read(arena, root, &settings->limits, err) < 0)
		return FAIL_WITHIN(err, "%s",
				   text_equal(settings->file, "-") ? "standard input" : settings->file);
	return 0;
}

static int run_update(const struct call *call, struct error *err)
{
	struct settings *settings = call->settings;
	AUTO_CONTAINER struct container *container = NULL;

	if (open_target(call, &container, err) < 0 ||
	    (settings->file && read_file(call->arena, settings, err) < 0))
		return -1;
	return container_update(container, &settings->limits, &settings->rdt, err);
}

const struct command update_command = {
	.name = "update",
	.operands = "ID",
	.summary = "change a container's limits",
	.details =
		"A limit that is not given stays as it is. The container's policy binds the new ones too.\n",
	.examples = "sbx update --memory 1g --memory-swap 1g --pids-limit 512 job1\n"
		    "echo '{\"cpu\": {\"quota\": 50000}}' | sbx update --resources - job1\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_update,
};
