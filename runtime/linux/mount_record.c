#include "runtime/linux/mount_record.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/base/number.h"
#include "runtime/linux/mount_api.h"

#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* From Linux 6.8 on. An older kernel passes over it and gives an ID that it may use again. */
#ifndef STATX_MNT_ID_UNIQUE
#define STATX_MNT_ID_UNIQUE 0x4000U
#endif

static int mount_id(int dir, const char *path, uint64_t *id)
{
	struct statx status;

	if (statx(dir, path, AT_EMPTY_PATH, STATX_MNT_ID | STATX_MNT_ID_UNIQUE, &status) < 0)
		return -1;
	*id = status.stx_mnt_id;
	return 0;
}

int mount_record_write(struct arena *arena, int record, int mount, const char *path, struct error *err)
{
	const char *line;
	uint64_t id;

	if (mount_id(mount, "", &id) < 0)
		return FAIL_ERRNO(err, "identify the root's mount");
	line = arena_printf(arena, "%" PRIu64 " %s", id, path);
	return write_all(record, line, strlen(line)) < 0 ? FAIL_ERRNO(err, "record the root's mount") : 0;
}

/* These two give an errno value, or 0. */
static int detach(uint64_t id, const char *path)
{
	uint64_t found;

	if (mount_id(AT_FDCWD, path, &found) < 0)
		return errno == ENOENT ? 0 : errno;
	return found == id && sys_detach_mount(path) < 0 ? errno : 0;
}

static int detach_in(const char *namespace_path, uint64_t id, const char *path)
{
	AUTO_CLOSE int namespace = open(namespace_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int status;
	pid_t pid;

	if (namespace < 0)
		return errno == ENOENT ? 0 : errno;
	if ((pid = fork()) == 0) {
		/* EINVAL: the file no longer holds a namespace. */
		if (setns(namespace, CLONE_NEWNS) < 0)
			_exit(errno == EINVAL ? 0 : errno);
		_exit(detach(id, path));
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

int mount_record_undo(int record, const char *namespace_path, struct error *err)
{
	char line[PATH_MAX + 32], *path;
	ssize_t length = pread(record, line, sizeof(line) - 1, 0);
	uint64_t id;
	int code;

	if (length < 0)
		return FAIL_ERRNO(err, "read the record of mounts");
	line[length] = '\0';
	if (!(path = strchr(line, ' ')))
		return 0;
	*path++ = '\0';
	if (parse_u64(line, UINT64_MAX, &id, err) < 0)
		return FAIL_WITHIN(err, "the record of mounts");
	code = namespace_path ? detach_in(namespace_path, id, path) : detach(id, path);
	return code ? FAIL_CODE(err, code, "detach %s", path) : 0;
}
