/* The audit log of a policy: one JSON line for each start, denial and end. A NULL path means no log. */
#pragma once

#include "runtime/watch/report.h"

/* Whether the log can be appended to. */
MUST_CHECK int audit_check(const char *path, struct error *err);
MUST_CHECK int audit_start(struct arena *arena, const char *path, const char *id, const char *policy,
			   bool exec, struct error *err);
/* Denials are summed up here, so that a flood of them cannot fill the log. */
MUST_CHECK int audit_end(struct arena *arena, const char *path, const struct report *report, bool exec,
			 struct error *err);
