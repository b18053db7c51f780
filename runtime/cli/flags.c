#include "runtime/cli/flags.h"

#include "runtime/base/text.h"

static const struct {
	const char *text;
	bool value;
} booleans[] = {
	{ "true", true },   { "True", true }, { "TRUE", true },   { "t", true },
	{ "T", true },      { "1", true },    { "false", false }, { "False", false },
	{ "FALSE", false }, { "f", false },   { "F", false },     { "0", false },
};

int flag_bool(struct arena *arena, const char *text, void *field, struct error *err)
{
	(void)arena;
	for (size_t i = 0; i < ARRAY_LEN(booleans); i++) {
		if (text_equal(text, booleans[i].text)) {
			*(bool *)field = booleans[i].value;
			return 0;
		}
	}
	return FAIL(err, "expected true or false, got \"%.40s\"", text);
}

int flag_opt_bool(struct arena *arena, const char *text, void *field, struct error *err)
{
	struct opt_bool *option = field;

	option->set = true;
	return flag_bool(arena, text, &option->value, err);
}

int flag_text(struct arena *arena, const char *text, void *field, struct error *err)
{
	(void)arena, (void)err;
	*(const char **)field = text;
	return 0;
}

/* An empty value is most likely an unset shell variable, and must not quietly mean the default. */
int flag_not_empty(struct arena *arena, const char *text, void *field, struct error *err)
{
	if (text_empty(text))
		return FAIL(err, "must not be empty");
	return flag_text(arena, text, field, err);
}

int flag_once(struct arena *arena, const char *text, void *field, struct error *err)
{
	const char *earlier = *(const char **)field;

	if (!text_empty(earlier) && !text_equal(earlier, text))
		return FAIL(err, "may be given only once, and \"%.80s\" came first", earlier);
	return flag_text(arena, text, field, err);
}

int flag_text_list(struct arena *arena, const char *text, void *field, struct error *err)
{
	(void)err;
	VEC_PUSH(arena, (struct strings *)field, text);
	return 0;
}

int flag_ignored(struct arena *arena, const char *text, void *field, struct error *err)
{
	(void)arena, (void)text, (void)field, (void)err;
	return 0;
}

static const struct flag *find_flag(const struct flag_sets *sets, const char *name, void **field)
{
	EACH(set, *sets) {
		for (const struct flag *flag = set->flags; flag->name; flag++) {
			if (text_equal(name, flag->name) ||
			    (name[0] && name[0] == flag->letter && !name[1])) {
				*field = (char *)set->base + flag->offset;
				return flag;
			}
		}
	}
	return NULL;
}

static int refuse_unknown(const struct flag_sets *sets, const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	EACH(set, *sets)
		for (const struct flag *flag = set->flags; flag->name; flag++)
			if (flag->help)
				suggestion_offer(&suggestion, flag->name);
	if (suggestion.best)
		return FAIL(err, "flag provided but not defined: -%.80s; did you mean --%s?", name,
			    suggestion.best);
	return FAIL(err, "flag provided but not defined: -%.80s", name);
}

static int read_flag(struct arena *arena, const struct flag_sets *sets, const char *const *words, int *taken,
		     struct error *err)
{
	const char *start = words[0] + (words[0][1] == '-' ? 2 : 1);
	const char *equals = strchr(start, '=');
	const char *name = equals ? arena_copy(arena, start, (size_t)(equals - start)) : start;
	void *field;
	const struct flag *flag = find_flag(sets, name, &field);

	if (!flag)
		return refuse_unknown(sets, name, err);

	bool takes_next = flag->value && !equals;
	const char *text = equals ? equals + 1 : "true";
	if (takes_next)
		text = words[1];
	if (!text)
		return FAIL(err, "flag needs an argument: -%s", name);
	*taken += takes_next;
	return flag->parse(arena, text, field, err) < 0 ? FAIL_WITHIN(err, "--%s", flag->name) : 0;
}

int flags_parse(struct arena *arena, const struct flag_sets *sets, enum flag_order order,
		const char *const *words, struct strings *operands, struct error *err)
{
	struct error later;
	bool ended = false;
	int result = 0;

	while (*words) {
		int taken = 1;

		if (ended || words[0][0] != '-' || words[0][1] == '\0') {
			VEC_PUSH(arena, operands, words[0]);
			ended |= order == FLAGS_FIRST;
		} else if (text_equal(words[0], "--")) {
			ended = true;
		} else if (read_flag(arena, sets, words, &taken, result < 0 ? &later : err) < 0) {
			result = -1;
		}
		words += taken;
	}
	return result;
}
