#include "runtime/plan/environment.h"

#include "runtime/base/number.h"
#include "runtime/base/text.h"

#include <limits.h>

enum {
	PASSWD_UID = 2,
	PASSWD_HOME = 5
};

struct strings environment_unique(struct arena *arena, const struct strings *env)
{
	/* An open-addressed table of places in the result, counted from 1. */
	size_t slots = 2 * env->len + 1;
	size_t *places = arena_array(arena, slots, sizeof(*places));
	struct strings unique = { 0 };

	EACH(entry, *env) {
		size_t compared = strcspn(*entry, "=") + 1, slot = text_hash(*entry, compared - 1) % slots;

		while (unique.at && places[slot] &&
		       strncmp(unique.at[places[slot] - 1], *entry, compared) != 0)
			slot = (slot + 1) % slots;
		if (unique.at && places[slot]) {
			unique.at[places[slot] - 1] = *entry;
		} else {
			VEC_PUSH(arena, &unique, *entry);
			places[slot] = unique.len;
		}
	}
	return unique;
}

static const char **find(const struct strings *env, const char *name)
{
	EACH(entry, *env) {
		const char *rest = text_after(*entry, name);

		if (rest && rest[0] == '=')
			return entry;
	}
	return NULL;
}

const char *environment_get(const struct strings *env, const char *name)
{
	const char **entry = find(env, name);

	return entry ? *entry + strlen(name) + 1 : NULL;
}

void environment_set(struct arena *arena, struct strings *env, const char *name, const char *value)
{
	const char **entry = find(env, name);

	if (!entry)
		entry = VEC_ADD(arena, env);
	*entry = arena_printf(arena, "%s=%s", name, value);
}

/* Copies a field of the line that starts at line. A missing or oversized one is empty. */
static void passwd_field(const char *line, int index, char *field, size_t size)
{
	size_t length = strcspn(line, ":\n");

	for (; index > 0 && line[length] == ':'; index--) {
		line += length + 1;
		length = strcspn(line, ":\n");
	}
	if (index > 0 || length >= size)
		length = 0;
	*(char *)mempcpy(field, line, length) = '\0';
}

const char *passwd_home(struct arena *arena, const char *passwd, uint32_t uid)
{
	for (const char *line = passwd; *(line += strspn(line, " \t\n")); line += strcspn(line, "\n")) {
		char field[PATH_MAX];
		struct error ignored;
		uint32_t found;

		passwd_field(line, PASSWD_UID, field, sizeof(field));
		if (line[0] == '#' || parse_id(field, &found, &ignored) < 0 || found != uid)
			continue;
		passwd_field(line, PASSWD_HOME, field, sizeof(field));
		return field[0] ? arena_strdup(arena, field) : "/";
	}
	return "/";
}
