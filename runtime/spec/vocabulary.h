/* The words of a config and the numbers that they stand for. Reading, writing and `features` share them. */
#pragma once

#include "runtime/base/error.h"

struct word {
	const char *name;
	unsigned value;
};

struct vocabulary {
	const char *noun; /* for errors: "unknown NOUN" */
	const struct word *words;
	size_t count;
};

extern const struct vocabulary capability_words, rlimit_words, namespace_words, propagation_words,
	scheduler_policy_words, scheduler_flag_words, io_class_words, personality_words, memory_mode_words,
	memory_flag_words, device_node_words, device_class_words, seccomp_action_words,
	seccomp_operator_words, seccomp_flag_words;

/* NULL when there is none. Where two words share a value, the first is its name. */
const struct word *word_named(const struct vocabulary *vocabulary, const char *name);
const char *word_for(const struct vocabulary *vocabulary, unsigned value);

/* The error offers the nearest known word. */
MUST_CHECK int word_parse(const struct vocabulary *vocabulary, const char *name, unsigned *value,
			  struct error *err);
