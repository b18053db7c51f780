/* Lists of CPUs and NUMA nodes. */
#include "runtime/base/number.h"
#include "runtime/spec/spec.h"

#include <limits.h>
#include <string.h>

#define WORD_BITS (CHAR_BIT * sizeof(unsigned long))

static int parse_range(char *text, uint64_t max, uint64_t *first, uint64_t *last, struct error *err)
{
	char *dash = strchr(text, '-');

	if (dash)
		*dash = '\0';
	if (parse_u64(text, max, first, err) < 0 || parse_u64(dash ? dash + 1 : text, max, last, err) < 0)
		return -1;
	return *first <= *last ? 0 : FAIL(err, "a range runs backwards");
}

int number_list_parse(const char *text, unsigned long *mask, size_t words, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	char *rest = arena_strdup(&scratch, text);

	memset(mask, 0, words * sizeof(*mask));
	while (rest) {
		char *range = strsep(&rest, ",");
		uint64_t first, last;

		if (parse_range(range + strspn(range, " "), words * WORD_BITS - 1, &first, &last, err) < 0)
			return FAIL_WITHIN(err, "\"%.80s\" is not a list such as \"0-3,7\"", text);
		for (uint64_t number = first; number <= last; number++)
			mask[number / WORD_BITS] |= 1UL << number % WORD_BITS;
	}
	return 0;
}
