#include "cgroup/stats.h"

#include "cgroup/hierarchy.h"
#include "runtime/base/text.h"

#include <dirent.h>
#include <stdlib.h>

#define MAX_FILE_BYTES ((size_t)1024 * 1024)
#define HUGE_PAGE_SIZES "/sys/kernel/mm/hugepages"
#define KIB 1024
#define NS_PER_MICROSECOND 1000
#define NS_PER_TICK 10000000 /* USER_HZ is 100 */

struct reader {
	struct cgroup *cgroup;
	struct arena *arena;
	struct json_writer *out;
	bool v2;
	int dir; /* of the controller that is being read */
};

/* Where each version keeps a figure. A table of these ends with a zeroed row. */
struct figure {
	const char *name;
	struct source {
		const char *file, *key;
		uint64_t unit; /* 0 stands for 1 */
	} v1, v2;
};

static const struct figure cpu_usage[] = {
	{ "kernel",
	  { "cpuacct.stat", "system", NS_PER_TICK },
	  { "cpu.stat", "system_usec", NS_PER_MICROSECOND } },
	{ "user", { "cpuacct.stat", "user", NS_PER_TICK }, { "cpu.stat", "user_usec", NS_PER_MICROSECOND } },
	{ 0 },
};

static const struct figure cpu_throttling[] = {
	{ "periods", { "cpu.stat", "nr_periods" }, { "cpu.stat", "nr_periods" } },
	{ "throttledPeriods", { "cpu.stat", "nr_throttled" }, { "cpu.stat", "nr_throttled" } },
	{ "throttledTime",
	  { "cpu.stat", "throttled_time" },
	  { "cpu.stat", "throttled_usec", NS_PER_MICROSECOND } },
	{ 0 },
};

/* These follow a prefix, such as "memory." or "hugetlb.2MB.". */
static const struct figure counter[] = {
	{ "limit", { "limit_in_bytes" }, { "max" } },
	{ "usage", { "usage_in_bytes" }, { "current" } },
	{ "max", { "max_usage_in_bytes" }, { "peak" } },
	{ "failcnt", { "failcnt" }, { "events", "max" } },
	{ 0 },
};

static const struct figure memory_cache[] = {
	{ "cache", { "memory.stat", "cache" }, { "memory.stat", "file" } },
	{ 0 },
};

static void put_number(const struct reader *in, const char *name, struct opt_u64 number)
{
	if (number.set)
		json_put_u64(in->out, name, number.value);
}

static void put_figures(const struct reader *in, const char *prefix, const struct figure *figures, bool v2)
{
	for (const struct figure *figure = figures; figure->name; figure++) {
		const struct source *from = v2 ? &figure->v2 : &figure->v1;
		struct opt_u64 number = cgroup_number(
			in->dir, arena_printf(in->arena, "%s%s", prefix, from->file), from->key);

		number.value *= from->unit ? from->unit : 1;
		put_number(in, figure->name, number);
	}
}

static void put_object(const struct reader *in, const char *name, const char *prefix,
		       const struct figure *figures)
{
	json_open_object(in->out, name);
	put_figures(in, prefix, figures, in->v2);
	json_close_object(in->out);
}

static struct strings split_file(const struct reader *in, const char *file, const char *separators)
{
	struct error ignored;
	struct bytes content;

	if (file_read(in->arena, in->dir, file, MAX_FILE_BYTES, &content, &ignored) < 0)
		return (struct strings){ 0 };
	return text_split(in->arena, content.data, separators);
}

static void put_cpu(const struct reader *in)
{
	struct reader times = *in;
	int cpuacct = in->v2 ? -1 : cgroup_dir(in->cgroup, CONTROLLER_CPUACCT);

	times.dir = cpuacct >= 0 ? cpuacct : cgroup_unified_fd(in->cgroup);
	json_open_object(in->out, "usage");
	put_number(in, "total", cgroup_cpu_ns(in->cgroup));
	put_figures(&times, "", cpu_usage, cpuacct < 0);
	if (cpuacct >= 0) {
		struct strings each_cpu = split_file(&times, "cpuacct.usage_percpu", " \n");

		json_open_array(in->out, "percpu");
		EACH(time, each_cpu)
			put_number(in, NULL, cgroup_text_number(*time, NULL));
		json_close_array(in->out);
	}
	json_close_object(in->out);
	put_object(in, "throttling", "", cpu_throttling);
}

/* "0-2,5" becomes [0, 1, 2, 5]. */
static void put_list(const struct reader *in, const char *name, const char *file)
{
	struct strings ranges = split_file(in, file, ",\n");

	if (ranges.len == 0)
		return;
	json_open_array(in->out, name);
	EACH(range, ranges) {
		char *dash;
		uint64_t first = strtoull(*range, &dash, 10),
			 last = *dash ? strtoull(dash + 1, NULL, 10) : first;

		for (uint64_t number = first; number <= last; number++)
			json_put_u64(in->out, NULL, number);
	}
	json_close_array(in->out);
}

static void put_cpuset(const struct reader *in)
{
	put_list(in, "cpus", "cpuset.cpus");
	put_list(in, "mems", "cpuset.mems");
}

/* Readers expect memory and swap together, as v1 counts them. */
static void put_v2_swap(const struct reader *in)
{
	static const struct pair sums[] = { { "limit", "max" }, { "usage", "current" } };

	json_open_object(in->out, "swap");
	for (size_t i = 0; i < ARRAY_LEN(sums); i++) {
		const char *suffix = sums[i].value;
		struct opt_u64 memory =
			cgroup_number(in->dir, arena_printf(in->arena, "memory.%s", suffix), NULL);
		struct opt_u64 sum =
			cgroup_number(in->dir, arena_printf(in->arena, "memory.swap.%s", suffix), NULL);

		if (__builtin_add_overflow(memory.value, sum.value, &sum.value))
			sum.value = UINT64_MAX;
		put_number(in, sums[i].key, sum);
	}
	json_close_object(in->out);
}

static void put_memory(const struct reader *in)
{
	struct strings words = split_file(in, "memory.stat", " \n");

	put_figures(in, "", memory_cache, in->v2);
	put_object(in, "usage", "memory.", counter);
	if (in->v2) {
		put_v2_swap(in);
	} else {
		put_object(in, "swap", "memory.memsw.", counter);
		put_object(in, "kernel", "memory.kmem.", counter);
		put_object(in, "kernelTCP", "memory.kmem.tcp.", counter);
	}
	json_open_object(in->out, "raw");
	for (size_t i = 0; i + 1 < words.len; i += 2)
		put_number(in, words.at[i], cgroup_text_number(words.at[i + 1], NULL));
	json_close_object(in->out);
}

static void put_pids(const struct reader *in)
{
	struct opt_u64 limit = cgroup_number(in->dir, "pids.max", NULL);

	put_number(in, "current", cgroup_number(in->dir, "pids.current", NULL));
	if (limit.value != UINT64_MAX)
		put_number(in, "limit", limit);
}

static void put_transfer(const struct reader *in, const char *device, const char *operation,
			 const char *value)
{
	char *colon;

	json_open_object(in->out, NULL);
	json_put_u64(in->out, "major", strtoull(device, &colon, 10));
	json_put_u64(in->out, "minor", strtoull(colon + 1, NULL, 10));
	json_put_string(in->out, "op", operation);
	put_number(in, "value", cgroup_text_number(value, NULL));
	json_close_object(in->out);
}

/* A line is "8:0 Read 512" on v1, and "8:0 rbytes=512 wbytes=0 rios=1 ..." on v2. */
static void put_transfers(const struct reader *in, const char *name, const char *v1_file, const char *v2_unit)
{
	struct strings lines = split_file(in, in->v2 ? "io.stat" : v1_file, "\n");

	json_open_array(in->out, name);
	EACH(line, lines) {
		struct strings words = text_split(in->arena, *line, " =");

		for (size_t i = 1; i + 1 < words.len && strchr(words.at[0], ':'); i++) {
			const char *word = words.at[i];

			if (!in->v2)
				put_transfer(in, words.at[0], word, words.at[i + 1]);
			else if (strchr("rw", word[0]) && text_equal(word + 1, v2_unit))
				put_transfer(in, words.at[0], word[0] == 'r' ? "Read" : "Write",
					     words.at[i + 1]);
		}
	}
	json_close_array(in->out);
}

static void put_io(const struct reader *in)
{
	put_transfers(in, "ioServiceBytesRecursive", "blkio.throttle.io_service_bytes_recursive", "bytes");
	put_transfers(in, "ioServicedRecursive", "blkio.throttle.io_serviced_recursive", "ios");
}

static void put_hugetlb(const struct reader *in)
{
	DIR *sizes = opendir(HUGE_PAGE_SIZES);

	for (const struct dirent *entry; sizes && (entry = readdir(sizes));) {
		const char *digits = text_after(entry->d_name, "hugepages-"), *unit = "KMG";
		unsigned long size = digits ? strtoul(digits, NULL, 10) : 0;

		for (; size >= KIB && unit[1]; size /= KIB)
			unit++;

		const char *name = arena_printf(in->arena, "%lu%cB", size, *unit);
		const char *prefix = arena_printf(in->arena, "hugetlb.%s.", name);
		const char *usage =
			arena_printf(in->arena, "%s%s", prefix, in->v2 ? "current" : "usage_in_bytes");
		if (cgroup_number(in->dir, usage, NULL).set)
			put_object(in, name, prefix, counter);
	}
	if (sizes)
		closedir(sizes);
}

static const struct {
	const char *name;
	enum controller controller;
	void (*put)(const struct reader *in);
} sections[] = {
	{ "cpu", CONTROLLER_CPU, put_cpu },          { "cpuset", CONTROLLER_CPUSET, put_cpuset },
	{ "memory", CONTROLLER_MEMORY, put_memory }, { "pids", CONTROLLER_PIDS, put_pids },
	{ "blkio", CONTROLLER_IO, put_io },          { "hugetlb", CONTROLLER_HUGETLB, put_hugetlb },
};

void cgroup_write_stats(struct cgroup *cgroup, struct json_writer *out, const char *key)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct reader in = { cgroup, &scratch, out, cgroup->version == CGROUP_V2, -1 };

	json_open_object(out, key);
	for (size_t i = 0; i < ARRAY_LEN(sections); i++) {
		in.dir = cgroup_dir(cgroup, sections[i].controller);
		json_open_object(out, sections[i].name);
		sections[i].put(&in);
		json_close_object(out);
	}
	json_close_object(out);
}
