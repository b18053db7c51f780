/* What the JSON parser needs to know about raw text, beyond the grammar. */
#pragma once

#include "runtime/base/error.h"

/* Refuses other encodings, malformed UTF-8 and lone surrogates, all of which yajl would let through. */
MUST_CHECK int json_text_check(const char *text, size_t length, struct error *err);

/* Names the usual hand-made mistake that ends at offset (a comment, a trailing comma), or gives NULL. */
const char *json_text_mistake(const char *text, size_t length, size_t *offset);

unsigned json_text_newlines(const char *text, size_t length);
