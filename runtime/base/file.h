/* Whole files, by a directory descriptor (or AT_FDCWD) and a path. For trusted paths only. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/vec.h"

#include <sys/types.h>

/* Bytes followed by a NUL that length does not count. */
struct bytes {
	char *data;
	size_t length;
};

/* Reads to end-of-file. More than limit bytes is an error, with the code EFBIG. */
MUST_CHECK int fd_read(struct arena *arena, int fd, size_t limit, struct bytes *content, struct error *err);
MUST_CHECK int file_read(struct arena *arena, int dir, const char *path, size_t limit, struct bytes *content,
			 struct error *err);

/* Writes under a temporary name and renames, so that a reader sees all of it or none. */
MUST_CHECK int file_replace(int dir, const char *path, mode_t mode, const void *data, size_t length,
			    struct error *err);

/* One write to an existing file, as the files of procfs and cgroupfs want. */
MUST_CHECK int file_put(int dir, const char *path, const char *text, struct error *err);

/* Opens a directory for use with the *at calls, first making it and its parents where missing. */
MUST_CHECK int directory_ensure(int dir, const char *path, mode_t mode, struct error *err);
/* The same, and refuses a directory that is another user's or that others can write. */
MUST_CHECK int private_directory_ensure(int dir, const char *path, struct error *err);

/* Appends the names in a directory that is open for reading, but for "." and "..". */
MUST_CHECK int directory_list(struct arena *arena, int dir, struct strings *names, struct error *err);
