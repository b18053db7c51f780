/*
 * A shape says how one JSON value lies in memory. Reading and writing walk the same shapes,
 * so they cannot disagree. The shape_*.c files describe a config with them.
 */
#pragma once

#include "runtime/base/json_write.h"
#include "runtime/spec/vocabulary.h"

/* docs/limits.md lists these. */
#define MAX_TEXT 4095       /* PATH_MAX, less the NUL */
#define MAX_ARGUMENT 131071 /* what execve takes for one string */
#define MAX_ANNOTATION 1048576
#define MAX_ENTRIES 65536

/* Where a reader is. */
struct place {
	struct arena *arena;
	const struct json *node;
	struct error *err;
};

#define REFUSE(at, ...) JSON_FAIL((at).node, (at).err, __VA_ARGS__)

/* Puts the place's field ahead of an error that is already set. */
static inline int blame(struct place at)
{
	json_blame(at.node, at.err);
	return -1;
}

/* The place of a child, or of a member by name. An absent member has no node. */
struct place place_of(struct place at, const struct json *child);
struct place place_member(struct place at, const char *key);

struct shape;

struct codec {
	int (*read)(const struct shape *shape, struct place at, void *value);
	void (*write)(const struct shape *shape, struct json_writer *out, const char *key, const void *value);
	/* Whether the value is what an absent field leaves. Without this, that is all zero bytes. */
	bool (*is_blank)(const struct shape *shape, const void *value);
	bool from_string; /* engines send "" for absent */
};

enum presence {
	OMITTED_IF_BLANK,
	ALWAYS_WRITTEN,
	REQUIRED
};

struct field {
	const char *key;
	size_t offset;
	const struct shape *shape;
	enum presence presence;
};

struct shape {
	const struct codec *codec;
	size_t size;
	/* Runs once the value is read, and may put it into its normal form. */
	int (*check)(void *value, struct place at);
	int64_t min;
	uint64_t max;              /* of a number, of a string's bytes, or of a list's entries */
	const struct shape *inner; /* of a list, a map, a pointer or an optional value */
	size_t offset;             /* of the inner value */
	const struct field *fields;
	size_t field_count;
	const struct vocabulary *words;
};

MUST_CHECK int shape_read(const struct shape *shape, struct place at, void *value);
void shape_write(const struct shape *shape, struct json_writer *out, const char *key, const void *value);

extern const struct codec bool_codec, unsigned_codec, signed_codec, text_codec, word_codec, flags_codec;
extern const struct codec object_codec, list_codec, map_codec, pair_codec, pointer_codec, optional_codec;

// clang-format off
#define UNSIGNED(type, most, ...) { &unsigned_codec, sizeof(type), .max = (most), __VA_ARGS__ }
#define SIGNED(type, least, most) { &signed_codec, sizeof(type), .min = (least), .max = (most) }
#define TEXT(most, ...) { &text_codec, sizeof(const char *), .max = (most), __VA_ARGS__ }
/* One word, and an array of words whose values are ORed. Both fill an unsigned, an int or an enum. */
#define ONE_OF(vocabulary) { &word_codec, sizeof(unsigned), .words = &(vocabulary) }
#define ANY_OF(vocabulary) { &flags_codec, sizeof(unsigned), .words = &(vocabulary) }
#define OBJECT(type, table, ...) \
	{ &object_codec, sizeof(type), .fields = (table), .field_count = ARRAY_LEN(table), __VA_ARGS__ }
/* A VEC. A map's elements begin with their key, and PAIR is the element of a struct pairs. */
#define LIST(element, most, ...) { &list_codec, .inner = &(element), .max = (most), __VA_ARGS__ }
#define MAP(element) { &map_codec, .inner = &(element), .max = MAX_ENTRIES }
#define PAIR(text, ...) { &pair_codec, sizeof(struct pair), .inner = &(text), __VA_ARGS__ }
#define POINTER(target) { &pointer_codec, sizeof(void *), .inner = &(target) }
/* One of the struct opt_* types. */
#define OPTIONAL(type, number) { &optional_codec, .inner = &(number), .offset = offsetof(type, value) }

/* A shape that is used once and needs no name. */
#define A(...) ((const struct shape)__VA_ARGS__)

#define FIELD(key, type, member, shape, ...) { key, offsetof(type, member), &(shape), __VA_ARGS__ }
/* An object whose fields lie in the same struct as its parent's. */
#define SECTION(key, shape, ...) { key, 0, &(shape), __VA_ARGS__ }
// clang-format on
