/* What the parts of settings_from_limits share. Fields are named from below linux.resources. */
#pragma once

#include "cgroup/limits/settings.h"

#define UNLIMITED (-1)

struct translation {
	struct arena *arena;
	const struct cgroup_limits *limits;
	const struct limits_in_force *in_force;
	bool v2;
	enum controller controller; /* of the part that is at work */
	struct settings *settings;
};

#define REFUSE(err, field, ...)                                                                              \
	(error_set(err, 0, __VA_ARGS__), FAIL_WITHIN(err, "linux.resources.%s", field))
#define REFUSE_ON_V2(err, field) REFUSE(err, field, "cgroup v2 has no such control")

/* Engines send 0 for most of the numbers that the user left alone. */
#define GIVEN(number) ((number).set && (number).value != 0)

/* The result holds until the next setting is added. */
PRINTF_LIKE(4, 5)
struct setting *translate_to(struct translation *to, const char *field, const char *file, const char *format,
			     ...);
/* A negative value is spelled as the given word, and asks for nothing. */
struct setting *translate_limit(struct translation *to, const char *field, const char *file, int64_t value,
				const char *unlimited);

MUST_CHECK int translate_memory(struct translation *to, struct error *err);
MUST_CHECK int translate_cpu(struct translation *to, struct error *err);
MUST_CHECK int translate_cpuset(struct translation *to, struct error *err);
MUST_CHECK int translate_io(struct translation *to, struct error *err);
