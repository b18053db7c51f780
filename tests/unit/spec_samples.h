/* Configs for the tests of runtime/spec. */
#pragma once

#include "runtime/spec/spec.h"
#include "tests/unit/unit.h"

#include <fcntl.h>

static inline struct json *sample_tree(const char *name)
{
	const char *path = arena_printf(arena, SOURCE_DIR "/tests/data/configs/%s.json", name);
	struct json *root;

	ASSERT_OK(json_load(arena, AT_FDCWD, path, &root, err));
	return root;
}

/* The smallest config, with more members. Single quotes stand for double ones. */
static inline int read_config_with(const char *members, struct spec *spec)
{
	char *text = arena_printf(arena, "{'ociVersion': '1.0.2', 'root': {'path': 'r'}, %s}", members);
	struct json *root;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	ASSERT_OK(json_parse(arena, text, strlen(text), &root, err));
	return spec_read(arena, root, spec, err);
}

static inline const char *spec_text(const struct spec *spec)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	spec_write(out, spec);
	return json_writer_finish(out).data;
}
