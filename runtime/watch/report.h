/* The report of a run: what was seen from outside, the verdict that follows from it, and its JSON. */
#pragma once

#include "cgroup/cgroup.h"
#include "runtime/linux/net.h"
#include "runtime/watch/tally.h"

#define REPORT_VERSION 1

struct report {
	const char *id, *policy;
	const struct tally *tally;
	const char *error; /* why set-up failed */
	int status;        /* a wait status, or -1 where none is known */
	bool init_died;    /* before the workload, which cannot bring that about */
	struct opt_u64 wall_ns;
	struct cgroup_usage usage;
	bool workspace_full, tmp_full;
	struct net_denials network;
	struct verdict verdict;
};

/* Fills the verdict, but for its explanation. An exit code that is not known is -1. */
void report_judge(struct report *report);

/* Writes the report's keys into an object that is already open. */
void report_put(struct arena *arena, struct json_writer *out, const struct report *report);
struct bytes report_text(struct arena *arena, const struct report *report);
