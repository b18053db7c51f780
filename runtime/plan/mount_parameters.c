#include "runtime/plan/mount_parameters.h"

#include "runtime/base/text.h"

static const char *const labelled_by_policy[] = { "proc", "sysfs", "mqueue", "cgroup", "cgroup2" };

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || value[0] != '"' || value[length - 1] != '"')
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

/* A list too long for one value goes layer by layer, unescaped in place. Layers after "::" hold only data. */
static void add_layers(struct arena *arena, struct pairs *parameters, char *list)
{
	size_t colons = 0;

	while (*list) {
		char *layer = list, *end = list;

		for (; *list && *list != ':'; list++) {
			if (*list == '\\' && list[1])
				list++;
			*end++ = *list;
		}
		VEC_PUSH(arena, parameters, { colons > 1 ? "datadir+" : "lowerdir+", layer });
		colons = strspn(list, ":");
		list += colons;
		*end = '\0';
	}
}

static void add_option(struct arena *arena, struct pairs *parameters, const char *type, char *option)
{
	char *value = strchr(option, '=');

	if (value) {
		*value = '\0';
		value = unquote(value + 1);
	}
	if (text_equal(type, "overlay") && text_equal(option, "lowerdir") && value &&
	    strlen(value) > MOUNT_VALUE_MAX)
		add_layers(arena, parameters, value);
	else
		VEC_PUSH(arena, parameters, { option, value });
}

struct pairs mount_parameters(struct arena *arena, const char *type, const struct strings *options)
{
	struct pairs parameters = {};

	EACH(option, *options)
		add_option(arena, &parameters, type, arena_strdup(arena, *option));
	return parameters;
}

void mount_parameters_label(struct arena *arena, struct mount_step *step, const char *label)
{
	for (size_t i = 0; i < ARRAY_LEN(labelled_by_policy); i++)
		if (text_equal(step->type, labelled_by_policy[i]))
			return;
	if (!pairs_get(&step->parameters, "context") && !pairs_get(&step->parameters, "defcontext"))
		VEC_PUSH(arena, &step->parameters, { "context", label });
}
