/*
 * Writing JSON. Each value takes a key: its name inside an object, and NULL elsewhere.
 * Bytes that are not UTF-8 become U+FFFD, so the output always parses.
 */
#pragma once

#include "runtime/base/file.h"
#include "runtime/base/json.h"

struct json_writer;

enum json_layout {
	JSON_ONE_LINE,
	JSON_INDENTED
};

struct json_writer *json_writer_new(struct arena *arena, enum json_layout layout);
/* Gives the text, which ends in a newline, and ends the writer. Every writer must be finished. */
struct bytes json_writer_finish(struct json_writer *out);

void json_open_object(struct json_writer *out, const char *key);
void json_close_object(struct json_writer *out);
void json_open_array(struct json_writer *out, const char *key);
void json_close_array(struct json_writer *out);

void json_put_null(struct json_writer *out, const char *key);
void json_put_bool(struct json_writer *out, const char *key, bool value);
void json_put_u64(struct json_writer *out, const char *key, uint64_t value);
void json_put_i64(struct json_writer *out, const char *key, int64_t value);
/* A number that is already spelled out, such as "1.5". */
void json_put_number(struct json_writer *out, const char *key, const char *digits);
/* NULL is written as null. */
void json_put_string(struct json_writer *out, const char *key, const char *text);
void json_put_strings(struct json_writer *out, const char *key, const struct strings *list);
void json_put_pairs(struct json_writer *out, const char *key, const struct pairs *list);
void json_put_tree(struct json_writer *out, const char *key, const struct json *node);
