/* The file "cgroup" of a state directory: where the cgroup is, who manages it, and its claim. */
#pragma once

#include "cgroup/hierarchy.h"
#include "runtime/base/file.h"

struct bytes record_write(const struct cgroup *cgroup);
/* Fills a cgroup that is fresh from cgroup_new. */
MUST_CHECK int record_parse(struct cgroup *cgroup, const char *text, size_t length, struct error *err);
