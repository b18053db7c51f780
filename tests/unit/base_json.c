#include "runtime/base/json_write.h"
#include "tests/unit/unit.h"

static int parse(const char *text, struct json **root)
{
	return json_parse(arena, text, strlen(text), root, err);
}

static const struct {
	const char *text, *message;
} refused[] = {
	{ "", "got nothing" },
	{ "{\"a\": 1", "line 1: parse error: premature EOF" },
	{ "{\n\"a\": 1,\n}", "line 2: JSON allows no trailing comma" },
	{ "[1,\r\n2,\r\n\r\n]", "line 2: JSON allows no trailing comma" },
	{ "{\n\n// note\n\"a\": 1}", "line 3: JSON has no comments" },
	{ "{\"a\": \"/#\"\n# note\n}", "line 2: JSON has no comments" },
	{ "{} /* note */", "line 1: JSON has no comments" },
	{ "{\"a\": {\"b\": 1,\n\"b\": 2}}", "line 2: a.b: duplicate key" },
	{ "{\"a\": [\"x\\u0000y\"]}", "a[0]: a string may not hold a NUL" },
	{ "{\"a\\u0000b\": 1}", "a key may not hold a NUL" },
	{ "[\"\\ud800\"]", "half of a surrogate pair" },
	{ "[\"\\udc00\\ud800\"]", "half of a surrogate pair" },
	{ "\n[\"\xc0\xaf\"]", "line 2: the text is not valid UTF-8" },
	{ "\xff\xfe{", "UTF-16" },
	{ "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "limit of 32 levels" },
};

TEST_EACH(text_that_readers_could_disagree_on_is_refused, refused, row)
{
	struct json *root;

	ASSERT_FAILS(parse(row->text, &root), row->message);
}

TEST(the_largest_number_is_read_exactly)
{
	struct json *root;
	uint64_t value;

	ASSERT_OK(parse("\xef\xbb\xbf{\"a\": 18446744073709551615, \"b\": 1.5}", &root));
	ASSERT_OK(json_u64(json_get(root, "a"), UINT64_MAX, &value, err));
	ck_assert_uint_eq(value, UINT64_MAX);
	ASSERT_FAILS(json_u64(json_get(root, "b"), UINT64_MAX, &value, err), "b: expected a whole number");
}

TEST(a_wrong_type_names_the_field)
{
	struct json *root;
	uint64_t value;

	ASSERT_OK(parse("{\"user\": {\"uid\": \"0\"}}", &root));
	ASSERT_FAILS(json_u64(json_get(json_get(root, "user"), "uid"), 9, &value, err),
		     "user.uid: expected a number, got a string");
}

TEST(a_tree_is_written_as_it_was_read)
{
	const char *text = "{\"a\":[1,null,true,[]],\"b\":\"\\\\ud800 \xf0\x9f\x98\x80\\n\"}\n";
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);
	struct json *root;

	ASSERT_OK(parse(text, &root));
	json_put_tree(out, NULL, root);
	ck_assert_str_eq(json_writer_finish(out).data, text);
}

TEST(bytes_that_are_not_utf8_are_written_as_replacements)
{
	struct json_writer *out = json_writer_new(arena, JSON_INDENTED);

	json_open_object(out, NULL);
	json_put_string(out, "a", "x\xff");
	json_put_strings(out, "b", &(struct strings){ 0 });
	json_close_object(out);
	ck_assert_str_eq(json_writer_finish(out).data, "{\n  \"a\": \"x\xef\xbf\xbd\",\n  \"b\": []\n}\n");
}
