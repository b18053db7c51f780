#include "runtime/plan/devices.h"

#include "runtime/base/path.h"
#include "runtime/base/text.h"

#include <sys/stat.h>

static const struct device_spec standard_devices[] = {
	{ "/dev/null", S_IFCHR, 1, 3 },   { "/dev/zero", S_IFCHR, 1, 5 },    { "/dev/full", S_IFCHR, 1, 7 },
	{ "/dev/random", S_IFCHR, 1, 8 }, { "/dev/urandom", S_IFCHR, 1, 9 }, { "/dev/tty", S_IFCHR, 5, 0 },
};

/* Making a node gives no access to it. The last two are ptmx and the ptys. */
static const struct device_rule standard_rules[] = {
	{ true, DEVICE_CHAR, .access = DEVICE_MKNOD },
	{ true, DEVICE_BLOCK, .access = DEVICE_MKNOD },
	{ true, DEVICE_CHAR, { true, 5 }, { true, 2 }, DEVICE_ANY_ACCESS },
	{ true, DEVICE_CHAR, { true, 136 }, .access = DEVICE_ANY_ACCESS },
};

const struct device_spec *standard_device(size_t index)
{
	return index < ARRAY_LEN(standard_devices) ? &standard_devices[index] : NULL;
}

struct device_rules plan_device_rules(struct arena *arena, const struct spec *spec)
{
	struct device_rules rules = {};
	const struct device_spec *device;

	EACH(rule, spec->limits.devices)
		VEC_PUSH(arena, &rules, *rule);
	for (size_t i = 0; i < ARRAY_LEN(standard_rules); i++)
		VEC_PUSH(arena, &rules, standard_rules[i]);
	for (size_t i = 0; (device = standard_device(i)); i++)
		VEC_PUSH(arena, &rules,
			 { true,
			   DEVICE_CHAR,
			   { true, device->major },
			   { true, device->minor },
			   DEVICE_ANY_ACCESS });
	return rules;
}

void plan_devices(struct arena *arena, const struct spec *spec, const struct path_set *mounted, bool standard,
		  struct mount_plan *plan)
{
	struct path_set listed = {};
	const struct device_spec *device;

	EACH(given, spec->devices) {
		struct device_spec node = *given;

		node.path = path_clean(arena, node.path);
		path_set_add(arena, &listed, node.path);
		/* An engine that passes on all of the host's devices lists ptmx, which is a link here. */
		if (!path_set_has(mounted, node.path) && !text_equal(node.path, "/dev/ptmx"))
			VEC_PUSH(arena, &plan->devices, node);
	}
	path_set_sort(&listed);
	for (size_t i = 0; standard && (device = standard_device(i)); i++)
		if (!path_set_has(mounted, device->path) && !path_set_has(&listed, device->path))
			VEC_PUSH(arena, &plan->devices, *device);
}
