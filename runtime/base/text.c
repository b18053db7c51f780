#include "runtime/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#define LONGEST_WORD 64

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

struct strings text_split(struct arena *arena, const char *text, const char *separators)
{
	struct strings pieces = { 0 };

	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		VEC_PUSH(arena, &pieces, arena_copy(arena, text, length));
		text += length;
	}
	return pieces;
}

size_t utf8_sequence(const char *text, size_t length)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (length == 0)
		return 0;
	if (bytes[0] < 0x80)
		return 1;

	size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
		return 0;

	uint32_t point = bytes[0] & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3fU);
	}
	bool surrogate = point >= 0xd800 && point <= 0xdfff;
	return point >= smallest[size] && point <= 0x10ffff && !surrogate ? size : 0;
}

static bool is_control(const unsigned char *bytes, size_t size)
{
	/* Terminals obey the C1 controls, U+0080 to U+009F, too. */
	return size == 1 ? bytes[0] < 0x20 || bytes[0] == 0x7f : bytes[0] == 0xc2 && bytes[1] < 0xa0;
}

char *text_printable(struct arena *arena, const char *text)
{
	size_t left = strlen(text);
	char *printable = arena_array(arena, left + 1, 4);
	char *out = printable;

	while (left > 0) {
		size_t size = utf8_sequence(text, left);

		if (size == 0 || is_control((const unsigned char *)text, size)) {
			out += snprintf(out, 5, "\\x%02x", (unsigned char)*text);
			size = 1;
		} else {
			out = mempcpy(out, text, size);
		}
		text += size;
		left -= size;
	}
	return printable;
}

/* Edits between two words, where case is free and swapping neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = { { 0 } };

	for (size_t i = 0; i <= a_length; i++)
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			int differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + differs);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t typed_length = strlen(suggestion->typed);
	size_t word_length = strlen(word);

	if (typed_length > LONGEST_WORD || word_length > LONGEST_WORD)
		return;

	size_t distance = edit_distance(suggestion->typed, typed_length, word, word_length);
	bool related = typed_length >= 3 && word_length >= 3 &&
		       (strcasestr(word, suggestion->typed) || strcasestr(suggestion->typed, word));
	if (!related && distance > MAX(typed_length, word_length) / 3 + (typed_length > 2))
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}

const char *text_join(struct arena *arena, const struct strings *words, const char *when_empty)
{
	size_t length = 0;

	if (words->len == 0)
		return when_empty;
	EACH(word, *words)
		length += strlen(*word) + 2;

	char *text = arena_alloc(arena, length), *end = text;
	EACH(word, *words)
		end = stpcpy(word == words->at ? end : stpcpy(end, ", "), *word);
	return text;
}

uint64_t text_hash(const void *data, size_t length)
{
	uint64_t hash = UINT64_C(14695981039346656037);

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(1099511628211);
	return hash;
}
