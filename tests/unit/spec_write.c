#include "tests/unit/spec_samples.h"

#include <stdlib.h>

#define CONFIGS_PER_SEED 400

static const char *tree_text(const struct json *root)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	json_put_tree(out, NULL, root);
	return json_writer_finish(out).data;
}

TEST(every_field_is_written_as_it_was_read)
{
	struct json *root = sample_tree("every-field");
	struct spec spec;

	ASSERT_OK(spec_read(arena, root, &spec, err));
	ck_assert(strcmp(spec_text(&spec), tree_text(root)) == 0);
}

static const char *const numbers[] = { "0",
				       "1",
				       "-1",
				       "7",
				       "511",
				       "65535",
				       "4294967294",
				       "4294967295",
				       "9223372036854775807",
				       "-9223372036854775808",
				       "18446744073709551615" };
static const char *const texts[] = {
	"", "/", "/a\"b\\", "A=\xf0\x9f\x98\x80\t", "0-2", "p", "CAP_BPF", "ro"
};

struct nodes {
	VEC_MEMBERS(struct json *);
};

static void collect(struct json *node, struct nodes *nodes)
{
	for (struct json *child = node->first; child; child = child->next) {
		VEC_PUSH(arena, nodes, child);
		collect(child, nodes);
	}
}

static size_t pick(unsigned *state, size_t count)
{
	return (size_t)rand_r(state) % count;
}

static void change(struct json *node, unsigned *state)
{
	if (node->type == JSON_NUMBER && pick(state, 4) > 0)
		node->text = numbers[pick(state, ARRAY_LEN(numbers))];
	else if (node->type == JSON_STRING && pick(state, 4) > 0)
		node->text = texts[pick(state, ARRAY_LEN(texts))];
	else if (node->type == JSON_BOOL)
		node->text = pick(state, 2) ? "true" : "false";
	else if (pick(state, 2))
		node->type = JSON_NULL;
	else
		node->first = NULL, node->count = 0;
}

static const struct {
	const char *sample;
	unsigned seed;
} walks[] = { { "every-field", 1 }, { "every-field", 2 }, { "every-field", 3 },    { "every-field", 4 },
	      { "docker", 5 },      { "kubernetes", 6 },  { "podman-rootless", 7 } };

/* A random walk from a sample, which keeps each change that leaves the config valid. */
TEST_EACH(a_spec_survives_writing_and_reading, walks, walk)
{
	struct json *root = sample_tree(walk->sample), *again;
	struct nodes nodes = { 0 };
	unsigned state = walk->seed;

	collect(root, &nodes);
	ck_assert_uint_gt(nodes.len, 0);
	for (size_t valid = 0; valid < CONFIGS_PER_SEED;) {
		struct json *node = nodes.at[pick(&state, nodes.len)], before = *node;
		struct spec first, second;

		change(node, &state);
		if (spec_read(arena, root, &first, err) < 0) {
			*node = before;
			continue;
		}

		const char *text = spec_text(&first);
		ASSERT_OK(json_parse(arena, text, strlen(text), &again, err));
		ASSERT_OK(spec_read(arena, again, &second, err));
		ck_assert_msg(strcmp(text, spec_text(&second)) == 0, "config %zu differs", valid);
		valid++;
		/* Otherwise the walk would soon have nothing left to change. */
		if (before.first)
			*node = before;
	}
}
