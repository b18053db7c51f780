/*
 * Reports that outlive their containers, bounded in number and age. The store is not under --root, so that
 * whoever asks need not know where an engine keeps its state. Each function takes the state root as well, as
 * an ID is unique only there.
 */
#pragma once

#include "runtime/base/file.h"

#define REPORT_VERSION 1
#define STORE_KEPT_REPORTS 1000
#define STORE_KEPT_DAYS 7

MUST_CHECK int store_put(struct arena *arena, const char *root, const char *id, const struct bytes *report,
			 struct error *err);

/*
 * By ID or by a prefix that only one has: this root's, else the latest of any. No report has the code ENOENT.
 */
MUST_CHECK int store_get(struct arena *arena, const char *root, const char *prefix, struct bytes *report,
			 struct error *err);

/* A new container with this ID must not be taken for the last. */
void store_forget(struct arena *arena, const char *root, const char *id);
