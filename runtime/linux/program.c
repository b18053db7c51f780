#include "runtime/linux/program.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/linux/resolve.h"
#include "runtime/plan/environment.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_PASSWD ((size_t)8 * 1024 * 1024)

static int open_inside(const char *path, int flags, struct stat *status)
{
	AUTO_CLOSE int fd = open_resolving(AT_FDCWD, path, flags, 0);

	return fd < 0 || fstat(fd, status) < 0 ? -1 : take_fd(&fd);
}

const char *home_find(struct arena *arena, uint32_t uid)
{
	struct stat status;
	struct bytes passwd;
	struct error ignored;

	/* Looked at before it is opened, since opening a device or a FIFO can act or block. */
	AUTO_CLOSE int probe = open_inside("/etc/passwd", O_PATH, &status);
	if (probe < 0 || !S_ISREG(status.st_mode))
		return "/";

	AUTO_CLOSE int fd = open_inside("/etc/passwd", O_RDONLY | O_NONBLOCK | O_NOCTTY, &status);
	if (fd < 0 || !S_ISREG(status.st_mode) || fd_read(arena, fd, LARGEST_PASSWD, &passwd, &ignored) < 0)
		return "/";
	return passwd_home(arena, passwd.data, uid);
}

int cwd_enter(const char *path, struct error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = open_inside(path, O_PATH | O_DIRECTORY, &status);

	return fd < 0 || fchdir(fd) < 0 ? FAIL_ERRNO(err, "process.cwd: chdir to \"%s\"", path) : 0;
}

/* 0 when the caller may execute the file, else an errno value. */
static int obstacle(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = open_inside(path, O_PATH, &status);

	if (fd < 0)
		return errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
	return faccessat(fd, "", X_OK, AT_EMPTY_PATH | AT_EACCESS) < 0 ? errno : 0;
}

static int check_path(const char *name, char found[PATH_MAX], struct error *err)
{
	int code = snprintf(found, PATH_MAX, "%s", name) < PATH_MAX ? obstacle(found) : ENAMETOOLONG;

	if (code == EISDIR)
		return FAIL_CODE(err, EACCES, "exec: \"%.300s\": is a directory", name);
	if (code == ENOENT || code == ENOTDIR)
		return FAIL_CODE(err, code, "exec: \"%.300s\": stat %.300s", name, name);
	return code ? FAIL_CODE(err, code, "exec: \"%.300s\"", name) : 0;
}

int program_find(const char *name, const char *search_path, char found[PATH_MAX], struct error *err)
{
	if (strchr(name, '/'))
		return check_path(name, found, err);

	for (const char *entry = search_path; entry;) {
		int length = (int)strcspn(entry, ":");

		/* An empty entry is the working directory. */
		if (snprintf(found, PATH_MAX, "%.*s%s%s", length, entry, length ? "/" : "", name) <
			    PATH_MAX &&
		    obstacle(found) == 0)
			return 0;
		entry = entry[length] ? entry + length + 1 : NULL;
	}
	error_set(err, 0, "exec: \"%.300s\": executable file not found in $PATH", name);
	err->code = ENOENT;
	return -1;
}
