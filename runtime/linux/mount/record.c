#include "runtime/linux/mount/record.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/base/number.h"
#include "runtime/base/process.h"
#include "runtime/linux/mount/api.h"

#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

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

struct recorded_mount {
	const char *namespace_path, *path;
	uint64_t id;
};

/* What has gone already is no error. EINVAL: the file no longer holds a namespace. */
static int detach(void *context)
{
	const struct recorded_mount *mount = context;
	const char *elsewhere = mount->namespace_path;
	AUTO_CLOSE int namespace =
		elsewhere ? open(elsewhere, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
	uint64_t found;

	if (elsewhere && (namespace < 0 || setns(namespace, CLONE_NEWNS) < 0))
		return errno == ENOENT || errno == EINVAL ? 0 : -1;
	if (mount_id(AT_FDCWD, mount->path, &found) < 0)
		return errno == ENOENT ? 0 : -1;
	return found == mount->id ? sys_detach_mount(mount->path) : 0;
}

int mount_record_undo(int record, const char *namespace_path, struct error *err)
{
	char line[PATH_MAX + 32], *path;
	ssize_t length = pread(record, line, sizeof(line) - 1, 0);
	uint64_t id;

	if (length < 0)
		return FAIL_ERRNO(err, "read the record of mounts");
	line[length] = '\0';
	if (!(path = strchr(line, ' ')))
		return 0;
	*path++ = '\0';
	if (parse_u64(line, UINT64_MAX, &id, err) < 0)
		return FAIL_WITHIN(err, "the record of mounts");
	if (process_call(detach, &(struct recorded_mount){ namespace_path, path, id }) < 0)
		return FAIL_ERRNO(err, "detach %s", path);
	return 0;
}
