/* An engine's configuration file on disk. */
#pragma once

#include "runtime/base/file.h"

#include <sys/stat.h>

struct config_file {
	const char *path; /* with links resolved, so that a link stays a link */
	bool exists;
	struct stat status;
	struct bytes text; /* empty when it does not exist */
};

MUST_CHECK int config_file_read(struct arena *arena, const char *path, struct config_file *file,
				struct error *err);

/* Writes a copy of what was read, and gives its path. */
MUST_CHECK int config_file_back_up(struct arena *arena, const struct config_file *file, const char **backup,
				   struct error *err);

/* Replaces the file at one stroke, durably, with its owner and mode. Empty text removes it. */
MUST_CHECK int config_file_write(struct arena *arena, const struct config_file *file, const char *text,
				 struct error *err);
