/* The kinds of key that hold one value. */
#include "runtime/base/number.h"
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/policy/read/keys.h"

#include <limits.h>

static int read_flag(struct reader *reader, const struct json *node, void *field)
{
	return json_bool(node, field, reader->err);
}

static void write_flag(struct json_writer *out, const char *key, const void *field)
{
	json_put_bool(out, key, *(const bool *)field);
}

static int read_negated_flag(struct reader *reader, const struct json *node, void *field)
{
	bool value = false;
	int result = json_bool(node, &value, reader->err);

	*(bool *)field = !value;
	return result;
}

static void write_negated_flag(struct json_writer *out, const char *key, const void *field)
{
	json_put_bool(out, key, !*(const bool *)field);
}

static int read_id(struct reader *reader, const struct json *node, void *field)
{
	if (json_expect(node, JSON_NUMBER, reader->err) < 0)
		return -1;
	return parse_id(node->text, field, reader->err) < 0 ? reader_blame(reader, node) : 0;
}

static void write_id(struct json_writer *out, const char *key, const void *field)
{
	if (*(const uint32_t *)field)
		json_put_u64(out, key, *(const uint32_t *)field);
}

static int read_text(struct reader *reader, const struct json *node, void *field)
{
	if (json_expect(node, JSON_STRING, reader->err) < 0)
		return -1;
	if (strchr(node->text, '\n'))
		return JSON_FAIL(node, reader->err, "expected one line of text");
	*(const char **)field = text_empty(node->text) ? NULL : node->text;
	return 0;
}

static void write_text(struct json_writer *out, const char *key, const void *field)
{
	const char *text = *(const char *const *)field;

	if (text)
		json_put_string(out, key, text);
}

int read_clean_path(struct reader *reader, const struct json *node, const char *text, const char **path)
{
	if (text[0] != '/' || strlen(text) >= PATH_MAX)
		return JSON_FAIL(node, reader->err, "expected an absolute path, got \"%.80s\"", text);
	*path = path_clean(reader->arena, text);
	return 0;
}

static int read_path(struct reader *reader, const struct json *node, void *field)
{
	const char **path = field;

	if (read_text(reader, node, field) < 0)
		return -1;
	return *path ? read_clean_path(reader, node, *path, path) : 0;
}

const struct kind kind_flag = { read_flag, write_flag };
const struct kind kind_negated_flag = { read_negated_flag, write_negated_flag };
const struct kind kind_id = { read_id, write_id };
const struct kind kind_text = { read_text, write_text };
const struct kind kind_path = { read_path, write_text };

static int read_quantity(struct reader *reader, const struct json *node, struct opt_u64 *field,
			 int (*parse)(const char *, uint64_t *, struct error *), bool zero_allowed)
{
	const char *text;

	if (reader_scalar(reader, node, &text) < 0)
		return -1;
	*field = (struct opt_u64){ !text_equal(text, "none") };
	if (field->set && parse(text, &field->value, reader->err) < 0)
		return reader_blame(reader, node);
	if (field->set && field->value == 0 && !zero_allowed)
		return JSON_FAIL(node, reader->err, "must be above zero; for no limit write \"none\"");
	return 0;
}

static int read_size(struct reader *reader, const struct json *node, void *field)
{
	return read_quantity(reader, node, field, parse_size, false);
}

static int read_size_or_zero(struct reader *reader, const struct json *node, void *field)
{
	return read_quantity(reader, node, field, parse_size, true);
}

static int read_count(struct reader *reader, const struct json *node, void *field)
{
	return read_quantity(reader, node, field, parse_count, false);
}

static int read_cpus(struct reader *reader, const struct json *node, void *field)
{
	return read_quantity(reader, node, field, parse_cpus, false);
}

static int read_time(struct reader *reader, const struct json *node, void *field)
{
	return read_quantity(reader, node, field, parse_duration, false);
}

static int read_time_or_zero(struct reader *reader, const struct json *node, void *field)
{
	return read_quantity(reader, node, field, parse_duration, true);
}

static void write_size(struct json_writer *out, const char *key, const void *field)
{
	const struct opt_u64 *size = field;

	if (size->set)
		json_put_string(out, key, format_size(size->value).text);
}

static void write_count(struct json_writer *out, const char *key, const void *field)
{
	const struct opt_u64 *count = field;

	if (count->set)
		json_put_u64(out, key, count->value);
}

static void write_cpus(struct json_writer *out, const char *key, const void *field)
{
	const struct opt_u64 *cpus = field;

	if (cpus->set)
		json_put_number(out, key, format_cpus(cpus->value).text);
}

static void write_time(struct json_writer *out, const char *key, const void *field)
{
	const struct opt_u64 *time = field;

	if (time->set)
		json_put_string(out, key, format_duration(time->value).text);
}

const struct kind kind_size = { read_size, write_size };
const struct kind kind_size_or_zero = { read_size_or_zero, write_size };
const struct kind kind_count = { read_count, write_count };
const struct kind kind_cpus = { read_cpus, write_cpus };
const struct kind kind_time = { read_time, write_time };
const struct kind kind_time_or_zero = { read_time_or_zero, write_time };
