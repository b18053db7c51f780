/* Small decisions about strings. */
#pragma once

#include "runtime/base/vec.h"

#include <string.h>

static inline bool text_equal(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static inline bool text_empty(const char *text)
{
	return !text || text[0] == '\0';
}

/* What follows prefix in text, or NULL when text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* The non-empty pieces between separators. */
struct strings text_split(struct arena *arena, const char *text, const char *separators);

/* The words with ", " between them. */
const char *text_join(struct arena *arena, const struct strings *words, const char *when_empty);

/* FNV-1a. It keeps honest inputs apart, and no others. */
uint64_t text_hash(const void *data, size_t length);

/* The length of the well-formed UTF-8 sequence at the start of text, or 0. */
size_t utf8_sequence(const char *text, size_t length);

/* Text that is safe on a terminal and in one log line: controls and broken UTF-8 become \xNN. */
char *text_printable(struct arena *arena, const char *text);

/* Finds the known word that a mistyped one was meant to be. Offer each, then read best. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing offered is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
