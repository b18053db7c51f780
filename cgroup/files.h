/* The small files of a cgroup, for callers to whom a missing one is an answer and not an error. */
#pragma once

#include "runtime/base/macros.h"

/* The contents of a file of a few lines. */
struct cgroup_text {
	char text[4096];
};

/* These give false, with errno set, where there is no such file. A dir of -1 has no files. */
bool cgroup_read(int dir, const char *file, struct cgroup_text *content);
bool cgroup_write(int dir, const char *file, const char *text);
/* The number that a file starts with, or that follows key at the start of a line. "max" is UINT64_MAX. */
struct opt_u64 cgroup_number(int dir, const char *file, const char *key);
struct opt_u64 cgroup_text_number(const char *text, const char *key);
