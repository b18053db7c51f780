#include "cgroup/limits/translate.h"

#include <inttypes.h>

#define MIN_WEIGHT 10
#define MAX_WEIGHT 1000

uint64_t io_weight_from_blkio(uint64_t weight)
{
	return 1 + (weight - MIN_WEIGHT) * 9999 / (MAX_WEIGHT - MIN_WEIGHT);
}

/*
 * device is "MAJOR:MINOR " or empty. BFQ takes the weight as it is; the cost model of v2 has its own scale.
 */
static int translate_weight(struct translation *to, const char *field, const char *device,
			    struct opt_u32 weight, struct error *err)
{
	const char *v1_file = *device ? "blkio.bfq.weight_device" : "blkio.bfq.weight";

	if (!GIVEN(weight))
		return 0;
	if (weight.value < MIN_WEIGHT || weight.value > MAX_WEIGHT)
		return REFUSE(err, field, "expected a weight of %d to %d", MIN_WEIGHT, MAX_WEIGHT);

	struct setting *setting =
		translate_to(to, field, to->v2 ? "io.bfq.weight" : v1_file, "%s%u", device, weight.value);
	if (to->v2) {
		setting->spare_file = "io.weight";
		setting->spare_value =
			arena_printf(to->arena, "%s%" PRIu64, device, io_weight_from_blkio(weight.value));
	}
	return 0;
}

static int refuse_leaf_weight(const char *field, struct opt_u32 weight, struct error *err)
{
	return GIVEN(weight) ? REFUSE(err, field, "Linux dropped leaf weights with the CFQ scheduler") : 0;
}

static const char *device_column(struct translation *to, int64_t major, int64_t minor)
{
	return arena_printf(to->arena, "%" PRId64 ":%" PRId64 " ", major, minor);
}

/* A rate of 0 lifts the limit. */
static void translate_throttles(struct translation *to)
{
	const struct io_limits *io = &to->limits->io;
	const struct {
		const struct io_throttles *list;
		const char *field, *v1_file, *v2_key;
	} kinds[] = {
		{ &io->read_bps, "throttleReadBpsDevice", "blkio.throttle.read_bps_device", "rbps" },
		{ &io->write_bps, "throttleWriteBpsDevice", "blkio.throttle.write_bps_device", "wbps" },
		{ &io->read_iops, "throttleReadIOPSDevice", "blkio.throttle.read_iops_device", "riops" },
		{ &io->write_iops, "throttleWriteIOPSDevice", "blkio.throttle.write_iops_device", "wiops" },
	};

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		EACH(entry, *kinds[i].list) {
			const char *field = arena_printf(to->arena, "blockIO.%s[%td]", kinds[i].field,
							 entry - kinds[i].list->at);
			const char *device = device_column(to, entry->major, entry->minor);

			if (!to->v2)
				translate_to(to, field, kinds[i].v1_file, "%s%" PRIu64, device, entry->rate);
			else if (entry->rate == 0)
				translate_to(to, field, "io.max", "%s%s=max", device, kinds[i].v2_key);
			else
				translate_to(to, field, "io.max", "%s%s=%" PRIu64, device, kinds[i].v2_key,
					     entry->rate);
		}
	}
}

int translate_io(struct translation *to, struct error *err)
{
	const struct io_limits *io = &to->limits->io;

	if (refuse_leaf_weight("blockIO.leafWeight", io->leaf_weight, err) < 0 ||
	    translate_weight(to, "blockIO.weight", "", io->weight, err) < 0)
		return -1;
	EACH(entry, io->weights) {
		const char *field =
			arena_printf(to->arena, "blockIO.weightDevice[%td]", entry - io->weights.at);

		if (refuse_leaf_weight(field, entry->leaf_weight, err) < 0 ||
		    translate_weight(to, field, device_column(to, entry->major, entry->minor), entry->weight,
				     err) < 0)
			return -1;
	}
	translate_throttles(to);
	return 0;
}
