#include "cgroup/systemd/properties.h"

#include "cgroup/files.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

#define ANNOTATION_PREFIX "org.systemd.property."
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MICROSECONDS_PER_SECOND 1000000
#define IDLE_WEIGHT 0

void properties_add_number(struct arena *arena, struct properties *list, const char *name, const char *type,
			   uint64_t number)
{
	VEC_PUSH(arena, list, (struct property){ name, { .type = type, .number = number } });
}

void properties_add_text(struct arena *arena, struct properties *list, const char *name, const char *text)
{
	VEC_PUSH(arena, list, (struct property){ name, { .type = "s", .text = text } });
}

/* A unit file says TimeoutStopSec where the bus has only TimeoutStopUSec. */
static int convert_seconds(struct arena *arena, struct property *property, struct error *err)
{
	size_t length = strlen(property->name), stem = length - strlen("Sec");
	struct variant *value = &property->value;

	if (length <= strlen("Sec") || !text_equal(property->name + stem, "Sec") ||
	    property->name[stem - 1] == 'U')
		return 0;
	if (!strchr("ynqiuxt", value->type[0]) || value->number > UINT64_MAX / MICROSECONDS_PER_SECOND)
		return FAIL(err, "expected a number of seconds");
	property->name = arena_printf(arena, "%.*sUSec", (int)stem, property->name);
	*value = (struct variant){ .type = "t", .number = value->number * MICROSECONDS_PER_SECOND };
	return 0;
}

static int parse_property(struct arena *arena, const char *text, struct property *property, struct error *err)
{
	/*
	 * With these, the container would be somewhere else, or share its scope with a process of the host.
	 */
	static const char *const reserved[] = { "Slice", "Delegate", "DelegateControllers", "PIDs",
						"PIDFDs" };

	if (!property->name[0] || property->name[strspn(property->name, LETTERS)])
		return FAIL(err, "the name of a property has only letters");
	for (size_t i = 0; i < ARRAY_LEN(reserved); i++)
		if (text_equal(property->name, reserved[i]))
			return FAIL(err, "this property is the runtime's to set");
	if (gvariant_parse(arena, text, &property->value, err) < 0)
		return -1;
	return convert_seconds(arena, property, err);
}

int properties_from_annotations(struct arena *arena, const struct pairs *annotations, bool sandboxed,
				struct properties *list, struct error *err)
{
	/*
	 * What engines send by themselves. Others, such as Wants, would make systemd act as root for an
	 * image.
	 */
	const struct strings harmless =
		text_split(arena, "TimeoutStopUSec TimeoutStopSec KillSignal After DefaultDependencies", " ");

	EACH(annotation, *annotations) {
		struct property property = { .name = text_after(annotation->key, ANNOTATION_PREFIX) };

		if (!property.name)
			continue;
		if (sandboxed && !strings_contain(&harmless, property.name)) {
			log_warning("annotations.%s: a sandbox passes only %s on to systemd", annotation->key,
				    text_join(arena, &harmless, ""));
			continue;
		}
		if (parse_property(arena, annotation->value, &property, err) < 0)
			return FAIL_WITHIN(err, "annotations.%s", annotation->key);
		VEC_PUSH(arena, list, property);
	}
	return 0;
}

void properties_from_settings(struct arena *arena, const struct settings *settings, struct properties *list)
{
	static const struct pair mirrored[] = {
		{ "cpu.weight", "CPUWeight" }, { "cpu.shares", "CPUShares" }, { "io.weight", "IOWeight" },
		{ "memory.low", "MemoryLow" }, { "memory.min", "MemoryMin" },
	};

	EACH(setting, *settings) {
		if (text_equal(setting->file, "cpu.idle") && text_equal(setting->value, "1"))
			properties_add_number(arena, list, "CPUWeight", "t", IDLE_WEIGHT);
		for (size_t i = 0; i < ARRAY_LEN(mirrored); i++) {
			bool spare = text_equal(setting->spare_file, mirrored[i].key);

			if (!spare && !text_equal(setting->file, mirrored[i].key))
				continue;

			/* A weight for a single device is no plain number, and stays with the leaf. */
			struct opt_u64 number =
				cgroup_text_number(spare ? setting->spare_value : setting->value, NULL);
			if (number.set)
				properties_add_number(arena, list, mirrored[i].value, "t", number.value);
		}
	}
}
