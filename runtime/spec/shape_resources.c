/* The "linux.resources" object. Whether a host can enforce a value is for cgroup/ to say. */
#include "runtime/base/text.h"
#include "runtime/spec/shapes.h"

/* In the order of enum device_access. */
static const char access_letters[] = "rwm";

static int read_access(const struct shape *shape, struct place at, void *value)
{
	(void)shape;
	if (json_expect(at.node, JSON_STRING, at.err) < 0)
		return -1;
	for (const char *letter = at.node->text; *letter; letter++) {
		const char *known = strchr(access_letters, *letter);

		if (!known)
			return REFUSE(at, "expected letters out of \"rwm\", got \"%.40s\"", at.node->text);
		*(unsigned *)value |= 1U << (known - access_letters);
	}
	return 0;
}

static void write_access(const struct shape *shape, struct json_writer *out, const char *key,
			 const void *value)
{
	char text[sizeof(access_letters)] = "";
	size_t length = 0;

	(void)shape;
	for (size_t i = 0; access_letters[i]; i++)
		if (*(const unsigned *)value >> i & 1)
			text[length++] = access_letters[i];
	json_put_string(out, key, text);
}

static const struct codec access_codec = { read_access, write_access, .from_string = true };
static const struct shape device_number_shape = OPTIONAL(struct opt_i64, A(SIGNED(int64_t, -1, UINT32_MAX)));

static const struct field device_rule_fields[] = {
	FIELD("allow", struct device_rule, allow, bool_shape, ALWAYS_WRITTEN),
	FIELD("type", struct device_rule, type, A(ONE_OF(device_class_words))),
	FIELD("major", struct device_rule, major, device_number_shape),
	FIELD("minor", struct device_rule, minor, device_number_shape),
	FIELD("access", struct device_rule, access, A({ &access_codec, sizeof(unsigned) })),
};

/* What a rule leaves out matches everything. Docker spells that -1. */
static int widen_device_rule(void *value, struct place at)
{
	struct device_rule *rule = value;

	(void)at;
	if (rule->major.value < 0)
		rule->major = (struct opt_i64){ 0 };
	if (rule->minor.value < 0)
		rule->minor = (struct opt_i64){ 0 };
	if (rule->access == 0)
		rule->access = DEVICE_ANY_ACCESS;
	return 0;
}

/* -1 is "no limit". */
static const struct shape bytes_shape = OPTIONAL(struct opt_i64, A(SIGNED(int64_t, -1, INT64_MAX)));

static const struct field memory_fields[] = {
	FIELD("limit", struct memory_limits, limit, bytes_shape),
	FIELD("reservation", struct memory_limits, reservation, bytes_shape),
	FIELD("swap", struct memory_limits, swap, bytes_shape),
	FIELD("kernel", struct memory_limits, kernel, bytes_shape),
	FIELD("kernelTCP", struct memory_limits, kernel_tcp, bytes_shape),
	FIELD("swappiness", struct memory_limits, swappiness, opt_u64_shape),
	FIELD("disableOOMKiller", struct memory_limits, disable_oom_killer, opt_bool_shape),
	FIELD("useHierarchy", struct memory_limits, use_hierarchy, opt_bool_shape),
	FIELD("checkBeforeUpdate", struct memory_limits, check_before_update, opt_bool_shape),
};

static const struct field cpu_fields[] = {
	FIELD("shares", struct cpu_limits, shares, opt_u64_shape),
	FIELD("quota", struct cpu_limits, quota, opt_i64_shape),
	FIELD("burst", struct cpu_limits, burst, opt_u64_shape),
	FIELD("period", struct cpu_limits, period, opt_u64_shape),
	FIELD("realtimeRuntime", struct cpu_limits, realtime_runtime, opt_i64_shape),
	FIELD("realtimePeriod", struct cpu_limits, realtime_period, opt_u64_shape),
	FIELD("cpus", struct cpu_limits, cpus, line_shape),
	FIELD("mems", struct cpu_limits, mems, line_shape),
	FIELD("idle", struct cpu_limits, idle, opt_i64_shape),
};

static const struct field pids_fields[] = {
	FIELD("limit", struct cgroup_limits, pids, opt_i64_shape),
};

static const struct field io_weight_fields[] = {
	FIELD("major", struct io_weight, major, major_shape, REQUIRED),
	FIELD("minor", struct io_weight, minor, minor_shape, REQUIRED),
	FIELD("weight", struct io_weight, weight, opt_u16_shape),
	FIELD("leafWeight", struct io_weight, leaf_weight, opt_u16_shape),
};

static int check_io_weight(void *value, struct place at)
{
	const struct io_weight *device = value;

	return device->weight.set || device->leaf_weight.set ? 0 : REFUSE(at, "needs weight or leafWeight");
}

static const struct field io_throttle_fields[] = {
	FIELD("major", struct io_throttle, major, major_shape, REQUIRED),
	FIELD("minor", struct io_throttle, minor, minor_shape, REQUIRED),
	FIELD("rate", struct io_throttle, rate, u64_shape, REQUIRED),
};

static const struct shape io_weight_shape =
	OBJECT(struct io_weight, io_weight_fields, .check = check_io_weight);
static const struct shape io_throttles_shape =
	LIST(A(OBJECT(struct io_throttle, io_throttle_fields)), MAX_ENTRIES);

static const struct field io_fields[] = {
	FIELD("weight", struct io_limits, weight, opt_u16_shape),
	FIELD("leafWeight", struct io_limits, leaf_weight, opt_u16_shape),
	FIELD("weightDevice", struct io_limits, weights, A(LIST(io_weight_shape, MAX_ENTRIES))),
	FIELD("throttleReadBpsDevice", struct io_limits, read_bps, io_throttles_shape),
	FIELD("throttleWriteBpsDevice", struct io_limits, write_bps, io_throttles_shape),
	FIELD("throttleReadIOPSDevice", struct io_limits, read_iops, io_throttles_shape),
	FIELD("throttleWriteIOPSDevice", struct io_limits, write_iops, io_throttles_shape),
};

/* The size becomes part of a file's name. */
static int check_page_size(void *value, struct place at)
{
	const char *size = *(const char **)value;
	const char *unit = size + strspn(size, "0123456789");

	if (unit == size || strspn(unit, "KMGTP") != 1 || !text_equal(unit + 1, "B"))
		return REFUSE(at, "expected a size such as \"64KB\", \"2MB\" or \"1GB\", got \"%s\"", size);
	return 0;
}

static const struct field hugepage_fields[] = {
	FIELD("pageSize", struct hugepage_limit, page_size, A(TEXT(20, .check = check_page_size)), REQUIRED),
	FIELD("limit", struct hugepage_limit, limit, u64_shape, REQUIRED),
};

/* The name becomes the first word of a line in a kernel file. */
static int check_device_name(const char *name, struct place at)
{
	if (name[0] == '\0' || strlen(name) > MAX_TEXT || strpbrk(name, " \t\n\v\f\r"))
		return REFUSE(at, "a device's name must be one word");
	return 0;
}

static const struct field priority_fields[] = {
	FIELD("name", struct network_priority, name, text_shape, REQUIRED),
	FIELD("priority", struct network_priority, priority, u32_shape, REQUIRED),
};

static int check_priority(void *value, struct place at)
{
	return check_device_name(((const struct network_priority *)value)->name, place_member(at, "name"));
}

static const struct shape priority_shape =
	OBJECT(struct network_priority, priority_fields, .check = check_priority);

static const struct field network_fields[] = {
	FIELD("classID", struct network_limits, class_id, opt_u32_shape),
	FIELD("priorities", struct network_limits, priorities, A(LIST(priority_shape, MAX_ENTRIES))),
};

static const struct field rdma_fields[] = {
	FIELD("hcaHandles", struct rdma_limit, handles, opt_u32_shape),
	FIELD("hcaObjects", struct rdma_limit, objects, opt_u32_shape),
};

static int check_rdma(void *value, struct place at)
{
	const struct rdma_limit *limit = value;

	if (!limit->handles.set && !limit->objects.set)
		return REFUSE(at, "needs hcaHandles or hcaObjects");
	return check_device_name(limit->device, at);
}

/* A value may have several lines, one for each device. */
static int check_unified(void *value, struct place at)
{
	const char *file = ((const struct pair *)value)->key;

	if (file[0] == '.' || !strchr(file, '.') || strpbrk(file, "/\n"))
		return REFUSE(at, "expected the name of a cgroup file, such as \"memory.high\"");
	return 0;
}

static const struct shape device_rule_shape =
	OBJECT(struct device_rule, device_rule_fields, .check = widen_device_rule);
static const struct shape hugepage_shape = OBJECT(struct hugepage_limit, hugepage_fields);
static const struct shape rdma_shape = OBJECT(struct rdma_limit, rdma_fields, .check = check_rdma);
static const struct shape unified_shape = PAIR(long_text_shape, .check = check_unified);

static const struct field resources_fields[] = {
	FIELD("devices", struct cgroup_limits, devices, A(LIST(device_rule_shape, MAX_ENTRIES))),
	FIELD("memory", struct cgroup_limits, memory, A(OBJECT(struct memory_limits, memory_fields))),
	FIELD("cpu", struct cgroup_limits, cpu, A(OBJECT(struct cpu_limits, cpu_fields))),
	SECTION("pids", A(OBJECT(struct cgroup_limits, pids_fields))),
	FIELD("blockIO", struct cgroup_limits, io, A(OBJECT(struct io_limits, io_fields))),
	FIELD("hugepageLimits", struct cgroup_limits, hugepages, A(LIST(hugepage_shape, MAX_ENTRIES))),
	FIELD("network", struct cgroup_limits, network, A(OBJECT(struct network_limits, network_fields))),
	FIELD("rdma", struct cgroup_limits, rdma, A(MAP(rdma_shape))),
	FIELD("unified", struct cgroup_limits, unified, A(MAP(unified_shape))),
};

const struct shape resources_shape = OBJECT(struct cgroup_limits, resources_fields);
