#include "runtime/tools/register/config_file.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_CONFIG_BYTES ((size_t)1024 * 1024)

int config_file_read(struct arena *arena, const char *path, struct config_file *file, struct error *err)
{
	char resolved[PATH_MAX];

	*file = (struct config_file){ .path = path,
				      .status.st_mode = 0644,
				      .text.data = arena_strdup(arena, "") };
	if (lstat(path, &file->status) < 0 && errno == ENOENT)
		return 0;
	if (!realpath(path, resolved) || stat(resolved, &file->status) < 0)
		return FAIL_ERRNO(err, "read %s", path);
	if (!S_ISREG(file->status.st_mode))
		return FAIL(err, "%s is not a regular file", path);
	file->exists = true;
	file->path = arena_strdup(arena, resolved);
	return file_read(arena, AT_FDCWD, file->path, MAX_CONFIG_BYTES, &file->text, err);
}

/* Unlike sbx's own state, this is on a disk, belongs to somebody else, and must outlast a power cut. */
static int write_like(struct arena *arena, const struct config_file *model, const char *path,
		      const char *text, struct error *err)
{
	const char *parent = dirname(arena_strdup(arena, path));
	AUTO_CLOSE int directory = directory_ensure(AT_FDCWD, parent, 0755, err);
	if (directory < 0)
		return -1;

	char *temporary = arena_printf(arena, "%s/.sbx-XXXXXX", parent);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return FAIL_ERRNO(err, "write %s", path);
	if ((model->exists && fchown(fd, model->status.st_uid, model->status.st_gid) < 0) ||
	    fchmod(fd, model->status.st_mode & ACCESSPERMS) < 0 || write_all(fd, text, strlen(text)) < 0 ||
	    fsync(fd) < 0 || rename(temporary, path) < 0) {
		error_set(err, errno, "write %s", path);
		unlink(temporary);
		return -1;
	}
	return fsync(directory) < 0 ? FAIL_ERRNO(err, "write %s", path) : 0;
}

int config_file_back_up(struct arena *arena, const struct config_file *file, const char **backup,
			struct error *err)
{
	char *path = arena_printf(arena, "%s.sbx-backup", file->path);
	char *slash = strrchr(path, '/');

	/*
	 * CRI-O reads every file in its directory of drop-ins, so there the copy goes beside the directory.
	 */
	if (slash - path > 2 && text_after(slash - 2, ".d/"))
		*slash = '-';
	*backup = path;
	return write_like(arena, file, path, file->text.data, err);
}

int config_file_write(struct arena *arena, const struct config_file *file, const char *text,
		      struct error *err)
{
	if (!text_empty(text))
		return write_like(arena, file, file->path, text, err);
	return unlink(file->path) < 0 ? FAIL_ERRNO(err, "remove %s", file->path) : 0;
}
