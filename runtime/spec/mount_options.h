/* What a mount's type and options mean, in the terms of the new mount API. */
#pragma once

#include "runtime/spec/spec.h"

#define MAX_MOUNT_OPTIONS 1024

/* MOUNT_ATTR_* bits, ready for mount_setattr: an atime mode clears MOUNT_ATTR__ATIME. */
struct mount_attributes {
	uint64_t set, clear;
};

struct mount_options {
	bool bind, recursive; /* "rbind" gives both */
	bool remount;
	bool copy_up;
	bool idmap, idmap_recursive;
	struct mount_attributes top; /* "ro", "nosuid", ... */
	struct mount_attributes all; /* "rro", "rnosuid", ... */
	propagation_t propagation;
	size_t count;        /* of options, once those joined by commas are apart */
	struct strings data; /* for the file system: "key" or "key=value" */
};

/* Later options win. The caller puts "mounts[N]" ahead of an error. */
MUST_CHECK int mount_options_parse(struct arena *arena, const struct mount_spec *mount,
				   struct mount_options *options, struct error *err);

/* Every option that sbx knows by name, for `sbx features`. NULL after the last. */
const char *mount_option_name(size_t index);
