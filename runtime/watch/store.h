/* Reports that outlive their containers: a directory with a file for each ID, of bounded size and age. */
#pragma once

#include "runtime/base/file.h"

#define STORE_KEPT_REPORTS 1000
#define STORE_KEPT_DAYS 7

MUST_CHECK int store_put(struct arena *arena, const char *store, const char *id, const struct bytes *report,
			 struct error *err);

/* By ID or by a prefix that only one has. Fails with the code ENOENT when there is none. */
MUST_CHECK int store_get(struct arena *arena, const char *store, const char *prefix, struct bytes *report,
			 struct error *err);

/* A new container with this ID must not be taken for the last. */
void store_forget(struct arena *arena, const char *store, const char *id);
