/* Typed access to a parsed document, with errors that name the field. */
#include "runtime/base/json.h"

#include "runtime/base/number.h"
#include "runtime/base/text.h"

#include <stdio.h>

static const char *const type_names[] = {
	[JSON_NULL] = "null",       [JSON_BOOL] = "true or false", [JSON_NUMBER] = "a number",
	[JSON_STRING] = "a string", [JSON_ARRAY] = "an array",     [JSON_OBJECT] = "an object",
};

const struct json *json_get(const struct json *object, const char *key)
{
	if (!object || object->type != JSON_OBJECT)
		return NULL;
	for (const struct json *member = object->first; member; member = member->next)
		if (strcmp(member->key, key) == 0)
			return member->type == JSON_NULL ? NULL : member;
	return NULL;
}

void json_blame(const struct json *node, struct error *err)
{
	const struct json *chain[JSON_MAX_DEPTH + 1];
	size_t depth = 0, used = 0;
	char field[400];

	for (; node && node->parent && depth < ARRAY_LEN(chain); node = node->parent)
		chain[depth++] = node;
	while (depth > 0 && used < sizeof(field)) {
		const struct json *link = chain[--depth];
		size_t room = sizeof(field) - used;

		used += (size_t)(link->key ? snprintf(field + used, room, "%s%.100s", used ? "." : "",
						      link->key)
					   : snprintf(field + used, room, "[%u]", link->index));
	}
	if (used > 0)
		error_prefix(err, "%s", field);
}

int json_expect(const struct json *node, enum json_type type, struct error *err)
{
	if (node && node->type != type)
		return JSON_FAIL(node, err, "expected %s, got %s", type_names[type],
				 node->type == JSON_BOOL ? node->text : type_names[node->type]);
	return 0;
}

int json_bool(const struct json *node, bool *value, struct error *err)
{
	if (json_expect(node, JSON_BOOL, err) < 0)
		return -1;
	if (node)
		*value = text_equal(node->text, "true");
	return 0;
}

int json_string(const struct json *node, const char **value, struct error *err)
{
	if (json_expect(node, JSON_STRING, err) < 0)
		return -1;
	if (node)
		*value = node->text;
	return 0;
}

static int blame(const struct json *node, struct error *err)
{
	json_blame(node, err);
	return -1;
}

int json_u64(const struct json *node, uint64_t max, uint64_t *value, struct error *err)
{
	if (json_expect(node, JSON_NUMBER, err) < 0)
		return -1;
	return node && parse_u64(node->text, max, value, err) < 0 ? blame(node, err) : 0;
}

int json_i64(const struct json *node, int64_t min, int64_t max, int64_t *value, struct error *err)
{
	if (json_expect(node, JSON_NUMBER, err) < 0)
		return -1;
	return node && parse_i64(node->text, min, max, value, err) < 0 ? blame(node, err) : 0;
}

int json_pairs(struct arena *arena, const struct json *node, struct pairs *list, struct error *err)
{
	if (json_expect(node, JSON_OBJECT, err) < 0)
		return -1;
	for (const struct json *member = node ? node->first : NULL; member; member = member->next) {
		if (member->type == JSON_NULL)
			continue;
		if (json_expect(member, JSON_STRING, err) < 0)
			return -1;
		VEC_PUSH(arena, list, { member->key, member->text });
	}
	return 0;
}
