#include "runtime/base/json_text.h"

#include "runtime/base/text.h"

#include <ctype.h>
#include <stdlib.h>

#define ESCAPE_LENGTH 6

unsigned json_text_newlines(const char *text, size_t length)
{
	const char *end = text + length;
	unsigned count = 0;

	for (; (text = memchr(text, '\n', (size_t)(end - text))); text++)
		count++;
	return count;
}

/* The value of a \uXXXX escape at the start of text, or 0. */
static unsigned long escaped_unit(const char *text, size_t length)
{
	char digits[5] = { 0 };

	if (length < ESCAPE_LENGTH || text[0] != '\\' || text[1] != 'u')
		return 0;
	memcpy(digits, text + 2, 4);
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, NULL, 16) : 0;
}

/* How many bytes the escape at the start of text covers, or 0 for half a surrogate pair. */
static size_t escape_length(const char *text, size_t length)
{
	unsigned long unit = escaped_unit(text, length);

	if ((unit & 0xf800) != 0xd800)
		return length > 1 && text[1] == '\\' ? 2 : 1;

	unsigned long second = escaped_unit(text + ESCAPE_LENGTH, length - ESCAPE_LENGTH);
	return unit < 0xdc00 && (second & 0xfc00) == 0xdc00 ? 2 * ESCAPE_LENGTH : 0;
}

static bool looks_like_utf16(const unsigned char *bytes, size_t length)
{
	return length >= 2 && ((bytes[0] >= 0xfe && bytes[1] >= 0xfe) || (bytes[0] == 0) != (bytes[1] == 0));
}

int json_text_check(const char *text, size_t length, struct error *err)
{
	if (looks_like_utf16((const unsigned char *)text, length))
		return FAIL(err, "line 1: the text is UTF-16; save it as UTF-8");
	for (size_t at = 0, size; at < length; at += size) {
		size = 1;
		if (text[at] == '\\')
			size = escape_length(text + at, length - at);
		else if (text[at] & 0x80)
			size = utf8_sequence(text + at, length - at);
		if (size == 0)
			return FAIL(err, "line %u: %s", 1 + json_text_newlines(text, at),
				    text[at] == '\\' ? "a \\u escape is half of a surrogate pair"
						     : "the text is not valid UTF-8");
	}
	return 0;
}

const char *json_text_mistake(const char *text, size_t length, size_t *offset)
{
	size_t comma = SIZE_MAX;
	bool quoted = false;

	/* yajl may stop just short of the character that it could not accept. */
	for (size_t at = 0; at < length && at <= *offset; at++) {
		char c = text[at];

		if (quoted) {
			at += c == '\\';
			quoted = c != '"';
		} else if (c == '/' || c == '#') {
			*offset = at;
			return "JSON has no comments; remove this one";
		} else if ((c == '}' || c == ']') && comma != SIZE_MAX) {
			*offset = comma;
			return "JSON allows no trailing comma; remove it";
		} else if (!isspace((unsigned char)c)) {
			comma = c == ',' ? at : SIZE_MAX;
			quoted = c == '"';
		}
	}
	return NULL;
}
