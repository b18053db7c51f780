/*
 * Flags, read from tables, in the syntax of Go's flag package that engines rely on:
 * one dash or two, "--name value" or "--name=value", and "--switch=false".
 */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/vec.h"

/* Stores text in a field. Its error need not name the flag. */
typedef int flag_parser(struct arena *arena, const char *text, void *field, struct error *err);

/* A table of these ends with a zeroed row. */
struct flag {
	const char *name;
	char letter;       /* the short form, or 0 */
	const char *value; /* what help calls the value; NULL for a switch, whose text is "true" when bare */
	const char *help;  /* NULL hides a flag that is accepted only for compatibility */
	size_t offset;
	flag_parser *parse;
};

flag_parser flag_bool;      /* bool */
flag_parser flag_opt_bool;  /* struct opt_bool */
flag_parser flag_text;      /* const char *: the last one given */
flag_parser flag_not_empty; /* the same, but it refuses "" */
flag_parser flag_once;      /* the same, but it refuses a second that differs */
flag_parser flag_text_list; /* struct strings: every one given */
flag_parser flag_ignored;   /* stores nothing */

/* Each ends a row: the field that takes the value, read as its type suggests or by the parser named. */
#define INTO(type, member)                                                                                   \
	INTO_WITH(type, member,                                                                              \
		  _Generic(((type *)0)->member, bool : flag_bool, struct opt_bool : flag_opt_bool,           \
			   const char * : flag_text, struct strings : flag_text_list))
#define INTO_WITH(type, member, parser) offsetof(type, member), parser

/* A table, and the struct that its offsets point into. */
struct flag_set {
	const struct flag *flags;
	void *base;
};

struct flag_sets {
	VEC_MEMBERS(struct flag_set);
};

enum flag_order {
	FLAGS_ANYWHERE,
	FLAGS_FIRST /* the first operand ends them: what follows belongs to another program */
};

/*
 * Reads a NULL-terminated list of words, and appends those that are no flags to operands. It reads on after a
 * fault, so that a later --report is known, and gives the first.
 */
MUST_CHECK int flags_parse(struct arena *arena, const struct flag_sets *sets, enum flag_order order,
			   const char *const *words, struct strings *operands, struct error *err);
