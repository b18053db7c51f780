/* Walking shapes, and the shapes that hold other shapes. */
#include "runtime/spec/shape.h"

#include <inttypes.h>
#include <string.h>

/* Any VEC, and any pointer to an object. */
struct __attribute__((may_alias)) any_vec {
	VEC_MEMBERS(char);
};

struct __attribute__((may_alias)) any_pointer {
	void *to;
};

struct place place_of(struct place at, const struct json *child)
{
	at.node = child;
	return at;
}

struct place place_member(struct place at, const char *key)
{
	return place_of(at, json_get(at.node, key));
}

int shape_read(const struct shape *shape, struct place at, void *value)
{
	if (shape->codec->read(shape, at, value) < 0)
		return -1;
	return shape->check ? shape->check(value, at) : 0;
}

void shape_write(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	shape->codec->write(shape, out, key, value);
}

static bool is_blank(const struct shape *shape, const void *value)
{
	const char *bytes = value;

	if (shape->codec->is_blank)
		return shape->codec->is_blank(shape, value);
	for (size_t i = 0; i < shape->size; i++)
		if (bytes[i] != 0)
			return false;
	return true;
}

static bool is_absent(const struct shape *shape, const struct json *node)
{
	return !node || (shape->codec->from_string && node->type == JSON_STRING && node->text[0] == '\0');
}

static int read_field(const struct field *field, struct place object, char *value)
{
	struct place member = place_member(object, field->key);

	if (!is_absent(field->shape, member.node))
		return shape_read(field->shape, member, value + field->offset);
	if (field->presence != REQUIRED)
		return 0;
	if (member.node)
		return REFUSE(member, "must not be empty");

	struct json missing = { .key = field->key, .parent = (struct json *)object.node };
	return JSON_FAIL(&missing, object.err, "is required");
}

/* Members that no field names are ignored, as the specification demands. */
static int read_object(const struct shape *shape, struct place at, void *value)
{
	if (json_expect(at.node, JSON_OBJECT, at.err) < 0)
		return -1;
	for (size_t i = 0; i < shape->field_count; i++)
		if (read_field(&shape->fields[i], at, value) < 0)
			return -1;
	return 0;
}

static void write_object(const struct shape *shape, struct json_writer *out, const char *key,
			 const void *value)
{
	json_open_object(out, key);
	for (const struct field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
		const void *member = (const char *)value + field->offset;

		if (field->presence != OMITTED_IF_BLANK || !is_blank(field->shape, member))
			shape_write(field->shape, out, field->key, member);
	}
	json_close_object(out);
}

static bool object_is_blank(const struct shape *shape, const void *value)
{
	for (size_t i = 0; i < shape->field_count; i++)
		if (!is_blank(shape->fields[i].shape, (const char *)value + shape->fields[i].offset))
			return false;
	return true;
}

const struct codec object_codec = { read_object, write_object, object_is_blank };

static int read_entries(const struct shape *shape, struct place at, enum json_type type, struct any_vec *vec)
{
	if (json_expect(at.node, type, at.err) < 0)
		return -1;
	if (at.node->count > shape->max)
		return REFUSE(at, "has %u entries; the limit is %" PRIu64, at.node->count, shape->max);

	vec->cap = (size_t)at.node->count + 1;
	vec->at = arena_array(at.arena, vec->cap, shape->inner->size);
	for (const struct json *child = at.node->first; child; child = child->next) {
		if (child->key && child->type == JSON_NULL)
			continue;

		void *element = vec->at + vec->len++ * shape->inner->size;
		if (child->key)
			*(const char **)element = child->key;
		if (shape_read(shape->inner, place_of(at, child), element) < 0)
			return -1;
	}
	return 0;
}

static int read_list(const struct shape *shape, struct place at, void *value)
{
	return read_entries(shape, at, JSON_ARRAY, value);
}

static int read_map(const struct shape *shape, struct place at, void *value)
{
	return read_entries(shape, at, JSON_OBJECT, value);
}

static void write_list(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	const struct any_vec *vec = value;

	json_open_array(out, key);
	for (size_t i = 0; i < vec->len; i++)
		shape_write(shape->inner, out, NULL, vec->at + i * shape->inner->size);
	json_close_array(out);
}

static void write_map(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	const struct any_vec *vec = value;

	json_open_object(out, key);
	for (size_t i = 0; i < vec->len; i++) {
		const void *element = vec->at + i * shape->inner->size;

		shape_write(shape->inner, out, *(const char *const *)element, element);
	}
	json_close_object(out);
}

static bool vec_is_blank(const struct shape *shape, const void *value)
{
	(void)shape;
	return ((const struct any_vec *)value)->len == 0;
}

const struct codec list_codec = { read_list, write_list, vec_is_blank };
const struct codec map_codec = { read_map, write_map, vec_is_blank };

static int read_pair(const struct shape *shape, struct place at, void *value)
{
	struct pair *pair = value;

	if (pair->key[0] == '\0' || strlen(pair->key) > MAX_TEXT)
		return REFUSE(place_of(at, at.node->parent), "a key must have 1 to %d bytes", MAX_TEXT);
	return shape_read(shape->inner, at, (void *)&pair->value);
}

static void write_pair(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	shape_write(shape->inner, out, key, (const void *)&((const struct pair *)value)->value);
}

const struct codec pair_codec = { read_pair, write_pair };

static int read_pointer(const struct shape *shape, struct place at, void *value)
{
	struct any_pointer *pointer = value;

	pointer->to = arena_alloc(at.arena, shape->inner->size);
	return shape_read(shape->inner, at, pointer->to);
}

static void write_pointer(const struct shape *shape, struct json_writer *out, const char *key,
			  const void *value)
{
	shape_write(shape->inner, out, key, ((const struct any_pointer *)value)->to);
}

const struct codec pointer_codec = { read_pointer, write_pointer };

/* Every struct opt_* begins with its "set" member. */
static int read_optional(const struct shape *shape, struct place at, void *value)
{
	*(bool *)value = true;
	return shape_read(shape->inner, at, (char *)value + shape->offset);
}

static void write_optional(const struct shape *shape, struct json_writer *out, const char *key,
			   const void *value)
{
	shape_write(shape->inner, out, key, (const char *)value + shape->offset);
}

static bool optional_is_blank(const struct shape *shape, const void *value)
{
	(void)shape;
	return !*(const bool *)value;
}

const struct codec optional_codec = { read_optional, write_optional, optional_is_blank };
