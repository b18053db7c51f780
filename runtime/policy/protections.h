/* What is in force on a container, in words: what `sbx explain` prints, and create keeps for it. */
#pragma once

#include "runtime/base/json_write.h"

enum origin {
	ORIGIN_CONFIG,
	ORIGIN_POLICY,
	ORIGIN_ANNOTATION,
	ORIGIN_ENVIRONMENT,
	ORIGIN_FLAG,
	ORIGIN_UPDATE,
};

struct protection {
	const char *name, *value;
	enum origin origin;
	bool sbx_only; /* another runtime, given the tightened config, would run without it */
};

struct protections {
	VEC_MEMBERS(struct protection);
};

const char *origin_name(enum origin origin);

/* One of the same name is replaced. */
void protections_put(struct arena *arena, struct protections *list, struct protection protection);

/*
 * Under --best-effort: says so on each limit whose field of the config is in the list. Gives their names, or
 * NULL.
 */
const char *protections_mark_unenforced(struct arena *arena, struct protections *list,
					const struct strings *fields);

void protections_write(struct json_writer *out, const char *key, const struct protections *list);
MUST_CHECK int protections_read(struct arena *arena, const struct json *array, struct protections *list,
				struct error *err);
