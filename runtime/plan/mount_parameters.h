/* A file system's options, as mount(8) takes them, turned into parameters for fsconfig. */
#pragma once

#include "runtime/plan/mounts.h"

/* The longest value that fsconfig takes. */
#define MOUNT_VALUE_MAX 255

struct pairs mount_parameters(struct arena *arena, const char *type, const struct strings *options);

/* Adds linux.mountLabel, unless the file system labels its own files or the options give a context. */
void mount_parameters_label(struct arena *arena, struct mount_step *step, const char *label);
