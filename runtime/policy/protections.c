#include "runtime/policy/protections.h"

#include "runtime/base/text.h"

static const char *const origin_names[] = {
	[ORIGIN_CONFIG] = "config",           [ORIGIN_POLICY] = "policy", [ORIGIN_ANNOTATION] = "annotation",
	[ORIGIN_ENVIRONMENT] = "environment", [ORIGIN_FLAG] = "flag",     [ORIGIN_UPDATE] = "update",
};

const char *origin_name(enum origin origin)
{
	return origin_names[origin];
}

void protections_put(struct arena *arena, struct protections *list, struct protection protection)
{
	EACH(known, *list)
		if (text_equal(known->name, protection.name)) {
			*known = protection;
			return;
		}
	VEC_PUSH(arena, list, protection);
}

const char *protections_mark_unenforced(struct arena *arena, struct protections *list,
					const struct strings *fields)
{
	static const struct pair limits[] = {
		{ "linux.resources.memory.limit", "memory" }, { "linux.resources.memory.swap", "swap" },
		{ "linux.resources.cpu.quota", "cpus" },      { "linux.resources.cpu.period", "cpus" },
		{ "linux.resources.pids.limit", "pids" },
	};
	const struct pairs names = { (struct pair *)limits, ARRAY_LEN(limits) };
	struct strings listed = { 0 };
	const char *text = NULL;

	EACH(field, *fields) {
		const char *name = pairs_get(&names, *field) ? pairs_get(&names, *field) : *field;

		if (strings_contain(&listed, name))
			continue;
		VEC_PUSH(arena, &listed, name);
		text = text ? arena_printf(arena, "%s %s", text, name) : name;
		if (name != *field)
			protections_put(
				arena, list,
				(struct protection){ name, "not enforced (--best-effort)", ORIGIN_FLAG });
	}
	return text;
}

void protections_write(struct json_writer *out, const char *key, const struct protections *list)
{
	json_open_array(out, key);
	EACH(protection, *list) {
		json_open_object(out, NULL);
		json_put_string(out, "name", protection->name);
		json_put_string(out, "value", protection->value);
		json_put_string(out, "origin", origin_name(protection->origin));
		json_put_bool(out, "sbxOnly", protection->sbx_only);
		json_close_object(out);
	}
	json_close_array(out);
}

static int read_one(const struct json *node, struct protection *protection, struct error *err)
{
	const char *origin = NULL;

	if (json_string(json_get(node, "name"), &protection->name, err) < 0 ||
	    json_string(json_get(node, "value"), &protection->value, err) < 0 ||
	    json_string(json_get(node, "origin"), &origin, err) < 0 ||
	    json_bool(json_get(node, "sbxOnly"), &protection->sbx_only, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(origin_names); i++)
		if (protection->name && protection->value && text_equal(origin, origin_names[i])) {
			protection->origin = (enum origin)i;
			return 0;
		}
	return JSON_FAIL(node, err, "expected a name, a value and an origin");
}

int protections_read(struct arena *arena, const struct json *array, struct protections *list,
		     struct error *err)
{
	if (json_expect(array, JSON_ARRAY, err) < 0)
		return -1;
	for (const struct json *node = array ? array->first : NULL; node; node = node->next)
		if (read_one(node, VEC_ADD(arena, list), err) < 0)
			return -1;
	return 0;
}
