/* Truth values, numbers, strings and words, and the shapes of them that many objects share. */
#include "runtime/base/text.h"
#include "runtime/spec/shapes.h"

#include <inttypes.h>

static int read_bool(const struct shape *shape, struct place at, void *value)
{
	(void)shape;
	return json_bool(at.node, value, at.err);
}

static void write_bool(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	(void)shape;
	json_put_bool(out, key, *(const bool *)value);
}

const struct codec bool_codec = { read_bool, write_bool };

static bool is_wide(const struct shape *shape)
{
	return shape->size == sizeof(uint64_t);
}

static void store(const struct shape *shape, uint64_t number, void *value)
{
	if (is_wide(shape))
		*(uint64_t *)value = number;
	else
		*(uint32_t *)value = (uint32_t)number;
}

static int read_unsigned(const struct shape *shape, struct place at, void *value)
{
	uint64_t number = 0;

	if (json_u64(at.node, shape->max, &number, at.err) < 0)
		return -1;
	store(shape, number, value);
	return 0;
}

static void write_unsigned(const struct shape *shape, struct json_writer *out, const char *key,
			   const void *value)
{
	json_put_u64(out, key, is_wide(shape) ? *(const uint64_t *)value : *(const uint32_t *)value);
}

const struct codec unsigned_codec = { read_unsigned, write_unsigned };

static int read_signed(const struct shape *shape, struct place at, void *value)
{
	int64_t number = 0;

	if (json_i64(at.node, shape->min, (int64_t)shape->max, &number, at.err) < 0)
		return -1;
	store(shape, (uint64_t)number, value);
	return 0;
}

static void write_signed(const struct shape *shape, struct json_writer *out, const char *key,
			 const void *value)
{
	json_put_i64(out, key, is_wide(shape) ? *(const int64_t *)value : *(const int32_t *)value);
}

const struct codec signed_codec = { read_signed, write_signed };

static int read_text(const struct shape *shape, struct place at, void *value)
{
	if (json_string(at.node, value, at.err) < 0)
		return -1;

	size_t length = strlen(at.node->text);
	if (length > shape->max)
		return REFUSE(at, "has %zu bytes; the limit is %" PRIu64, length, shape->max);
	return 0;
}

static void write_text(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	(void)shape;
	json_put_string(out, key, *(const char *const *)value);
}

const struct codec text_codec = { read_text, write_text, .from_string = true };

static int read_word(const struct shape *shape, struct place at, void *value)
{
	if (json_expect(at.node, JSON_STRING, at.err) < 0)
		return -1;
	return word_parse(shape->words, at.node->text, value, at.err) < 0 ? blame(at) : 0;
}

static void write_word(const struct shape *shape, struct json_writer *out, const char *key, const void *value)
{
	json_put_string(out, key, word_for(shape->words, *(const unsigned *)value));
}

const struct codec word_codec = { read_word, write_word, .from_string = true };

static int read_flags(const struct shape *shape, struct place at, void *value)
{
	if (json_expect(at.node, JSON_ARRAY, at.err) < 0)
		return -1;
	for (const struct json *item = at.node->first; item; item = item->next) {
		unsigned flag = 0;

		if (read_word(shape, place_of(at, item), &flag) < 0)
			return -1;
		*(unsigned *)value |= flag;
	}
	return 0;
}

static void write_flags(const struct shape *shape, struct json_writer *out, const char *key,
			const void *value)
{
	json_open_array(out, key);
	for (size_t i = 0; i < shape->words->count; i++)
		if (*(const unsigned *)value & shape->words->words[i].value)
			json_put_string(out, NULL, shape->words->words[i].name);
	json_close_array(out);
}

const struct codec flags_codec = { read_flags, write_flags };

static int check_line(void *value, struct place at)
{
	return strchr(*(const char **)value, '\n') ? REFUSE(at, "must not contain a newline") : 0;
}

static int check_absolute(void *value, struct place at)
{
	const char *path = *(const char **)value;

	return path[0] == '/' ? 0 : REFUSE(at, "must be an absolute path, got \"%.200s\"", path);
}

/* The error leaves the text out: it may be a secret that lost its name. */
static int check_variable(void *value, struct place at)
{
	const char *text = *(const char **)value;

	return text[0] != '=' && strchr(text, '=') ? 0 : REFUSE(at, "expected NAME=VALUE");
}

static int check_number_list(void *value, struct place at)
{
	unsigned long mask[NUMBER_LIST_WORDS];

	return number_list_parse(*(const char **)value, mask, ARRAY_LEN(mask), at.err) < 0 ? blame(at) : 0;
}

const struct shape bool_shape = { &bool_codec, sizeof(bool) };
const struct shape u16_shape = UNSIGNED(uint32_t, UINT16_MAX);
const struct shape u32_shape = UNSIGNED(uint32_t, UINT32_MAX);
const struct shape u64_shape = UNSIGNED(uint64_t, UINT64_MAX);
const struct shape i64_shape = SIGNED(int64_t, INT64_MIN, INT64_MAX);
/* To the kernel, the largest ID means "leave as it is". */
const struct shape id_shape = UNSIGNED(uint32_t, UINT32_MAX - 1);
const struct shape major_shape = SIGNED(int64_t, 0, (1 << 12) - 1);
const struct shape minor_shape = SIGNED(int64_t, 0, (1 << 20) - 1);

const struct shape opt_bool_shape = OPTIONAL(struct opt_bool, bool_shape);
const struct shape opt_u16_shape = OPTIONAL(struct opt_u32, u16_shape);
const struct shape opt_u32_shape = OPTIONAL(struct opt_u32, u32_shape);
const struct shape opt_u64_shape = OPTIONAL(struct opt_u64, u64_shape);
const struct shape opt_i64_shape = OPTIONAL(struct opt_i64, i64_shape);

const struct shape text_shape = TEXT(MAX_TEXT);
const struct shape long_text_shape = TEXT(MAX_ARGUMENT);
const struct shape line_shape = TEXT(MAX_TEXT, .check = check_line);
const struct shape absolute_path_shape = TEXT(MAX_TEXT, .check = check_absolute);
const struct shape number_list_shape = TEXT(MAX_TEXT, .check = check_number_list);
const struct shape arguments_shape = LIST(long_text_shape, MAX_ENTRIES);
const struct shape environment_shape = LIST(A(TEXT(MAX_ARGUMENT, .check = check_variable)), MAX_ENTRIES);
