/* Paths as text. Nothing here touches a file system, so nothing here knows about links. */
#pragma once

#include "runtime/base/arena.h"

/* The absolute form with no ".", ".." or repeated slash. A relative path starts from "/". */
char *path_clean(struct arena *arena, const char *path);

/* Whether a clean path is the clean directory or lies beneath it. */
bool path_within(const char *path, const char *directory);

/* The path itself if it is absolute, else the path beneath base. */
const char *path_from(struct arena *arena, const char *base, const char *path);

/* The one exception: the path with every link resolved, or else from the current directory. */
const char *path_absolute(struct arena *arena, const char *path);
