/* What a running container's cgroup has counted, and news of its running out of memory. */
#pragma once

#include "cgroup/cgroup.h"
#include "runtime/base/json_write.h"

#include <poll.h>

/* An object in the form of "runc events". A figure that the host does not keep is left out. */
void cgroup_write_stats(struct cgroup *cgroup, struct json_writer *out, const char *key);

struct oom_watch {
	struct pollfd event; /* the caller polls and closes it; -1 without a memory controller */
	uint64_t kills;
};

MUST_CHECK int oom_watch_open(struct cgroup *cgroup, struct oom_watch *watch, struct error *err);
/* Never blocks. Whether the container has run out of memory since the last call. */
bool oom_watch_fired(struct cgroup *cgroup, struct oom_watch *watch);
