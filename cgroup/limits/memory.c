#include "cgroup/limits/translate.h"

#include <inttypes.h>

#define MAX_SWAPPINESS 100

static int check_sizes(const struct memory_limits *memory, struct error *err)
{
	const struct {
		const char *field;
		struct opt_i64 size;
	} sizes[] = {
		{ "memory.limit", memory->limit },
		{ "memory.reservation", memory->reservation },
		{ "memory.swap", memory->swap },
		{ "memory.kernel", memory->kernel },
		{ "memory.kernelTCP", memory->kernel_tcp },
	};

	for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
		if (sizes[i].size.set && sizes[i].size.value < UNLIMITED)
			return REFUSE(err, sizes[i].field, "expected a number of bytes, or -1 for no limit");
	return 0;
}

/* The config counts memory and swap together, as v1 does. v2 counts swap alone. */
static int translate_swap(struct translation *to, struct error *err)
{
	const struct memory_limits *memory = &to->limits->memory;
	const char *field = "memory.swap", *file = to->v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes";
	int64_t limit = GIVEN(memory->limit) ? memory->limit.value : to->in_force->memory;
	int64_t total = memory->swap.value;

	if (!GIVEN(memory->swap)) {
		if (!GIVEN(memory->limit) || limit != UNLIMITED)
			return 0;
		total = UNLIMITED; /* or the old total would go on limiting memory */
	}
	if (total == UNLIMITED) {
		translate_limit(to, field, file, UNLIMITED, to->v2 ? "max" : "-1");
		return 0;
	}
	if (limit == UNLIMITED)
		return REFUSE(err, field, "counts memory and swap together, so it needs memory.limit");
	if (total < limit)
		return REFUSE(err, field,
			      "counts memory and swap together, so it cannot be below the limit of %" PRId64,
			      limit);

	struct setting *setting = translate_to(to, field, file, "%" PRId64, to->v2 ? total - limit : total);
	if (total == limit) {
		setting->absence = ABSENCE_NEEDS_NO_SWAP;
		setting->spare_file = to->v2 ? NULL : "memory.swappiness";
		setting->spare_value = "0";
	}
	return 0;
}

/* Some engines send -1, which arrives as the largest number, for "as the host has it". */
static bool has_swappiness(const struct memory_limits *memory)
{
	return memory->swappiness.set && memory->swappiness.value != UINT64_MAX;
}

static int refuse_v1_controls(const struct memory_limits *memory, struct error *err)
{
	bool swap_is_off = memory->limit.value > 0 && memory->swap.value == memory->limit.value;

	if (memory->kernel_tcp.value > 0)
		return REFUSE_ON_V2(err, "memory.kernelTCP");
	if (has_swappiness(memory) && !swap_is_off)
		return REFUSE_ON_V2(err, "memory.swappiness");
	if (memory->disable_oom_killer.value)
		return REFUSE_ON_V2(err, "memory.disableOOMKiller");
	return 0;
}

static int translate_v1_controls(struct translation *to, struct error *err)
{
	const struct memory_limits *memory = &to->limits->memory;

	if (GIVEN(memory->kernel_tcp))
		translate_limit(to, "memory.kernelTCP", "memory.kmem.tcp.limit_in_bytes",
				memory->kernel_tcp.value, "-1");
	else if (memory->bounds_sockets && memory->limit.value > 0)
		translate_limit(to, "memory.limit", "memory.kmem.tcp.limit_in_bytes", memory->limit.value,
				"-1")
			->absence = ABSENCE_HARMLESS;
	if (has_swappiness(memory)) {
		if (memory->swappiness.value > MAX_SWAPPINESS)
			return REFUSE(err, "memory.swappiness", "expected 0 to %d", MAX_SWAPPINESS);
		translate_to(to, "memory.swappiness", "memory.swappiness", "%" PRIu64,
			     memory->swappiness.value);
	}
	if (memory->disable_oom_killer.set) {
		bool disable = memory->disable_oom_killer.value;

		translate_to(to, "memory.disableOOMKiller", "memory.oom_control", "%d", disable)->absence =
			disable ? ABSENCE_FAILS : ABSENCE_HARMLESS;
	}
	return 0;
}

int translate_memory(struct translation *to, struct error *err)
{
	const struct memory_limits *memory = &to->limits->memory;
	const char *unlimited = to->v2 ? "max" : "-1";

	if (check_sizes(memory, err) < 0)
		return -1;
	/* v1 still takes a write to this limit's file, and then enforces nothing. */
	if (memory->kernel.value > 0)
		return REFUSE(err, "memory.kernel",
			      "Linux has dropped this limit; memory.limit covers kernel memory");
	if (memory->use_hierarchy.set && !memory->use_hierarchy.value)
		return REFUSE(err, "memory.useHierarchy", "Linux always accounts memory by hierarchy");

	if (GIVEN(memory->limit))
		translate_limit(to, "memory.limit", to->v2 ? "memory.max" : "memory.limit_in_bytes",
				memory->limit.value, unlimited);
	if (translate_swap(to, err) < 0)
		return -1;
	if (GIVEN(memory->reservation))
		translate_limit(to, "memory.reservation",
				to->v2 ? "memory.low" : "memory.soft_limit_in_bytes",
				memory->reservation.value, unlimited);
	return to->v2 ? refuse_v1_controls(memory, err) : translate_v1_controls(to, err);
}
