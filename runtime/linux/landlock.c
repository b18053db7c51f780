#include "runtime/linux/landlock.h"

#include "runtime/base/fd.h"
#include "runtime/base/path.h"
#include "runtime/spec/mount_options.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the oldest headers that sbx builds with. */
#define ACCESS_REFER (UINT64_C(1) << 13)
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define ACCESS_RESOLVE_UNIX (UINT64_C(1) << 16)
#define SCOPE_ABSTRACT_UNIX_SOCKET (UINT64_C(1) << 0)
#define SCOPE_SIGNAL (UINT64_C(1) << 1)

#define ACCESS_WRITE (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define ACCESS_CHANGE_ENTRIES                                                                                \
	(LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |     \
	 LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |          \
	 LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM |        \
	 ACCESS_REFER)

/* The kernel's struct landlock_ruleset_attr. An older kernel accepts the tail while it is zero. */
struct restrictions {
	uint64_t files, network, scopes;
};

static const struct {
	int abi;
	struct restrictions adds;
} restrictions_since[] = {
	{ LANDLOCK_ABI_WRITES, { .files = LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_CHANGE_ENTRIES } },
	{ LANDLOCK_ABI_TRUNCATE, { .files = ACCESS_TRUNCATE } },
	{ LANDLOCK_ABI_SCOPES, { .scopes = SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL } },
	{ LANDLOCK_ABI_UNIX_PATHS, { .files = ACCESS_RESOLVE_UNIX } },
};

struct ruleset {
	int fd;
	uint64_t handled;
};

int landlock_abi(void)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	return abi < LANDLOCK_ABI_WRITES ? 0 : (int)abi;
}

static int allow(const struct ruleset *rules, int fd, uint64_t access)
{
	struct landlock_path_beneath_attr rule = { .allowed_access = access & rules->handled,
						   .parent_fd = fd };

	if (!rule.allowed_access)
		return 0;
	return (int)syscall(SYS_landlock_add_rule, rules->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/* A path that this user cannot reach gets no rule, which errs on the closed side. */
static int allow_devices(const struct ruleset *rules, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	return fd >= 0 && allow(rules, fd, LANDLOCK_ACCESS_FS_WRITE_FILE) < 0 ? FAIL_ERRNO(err, "%s", path)
									      : 0;
}

/*
 * By the time of an exec the workload may have put a link where a mount's parent was.
 * So what the path leads to must still be a mount, and a writable one.
 */
static int allow_mount(const struct ruleset *rules, const char *path, bool writable, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	struct statfs filesystem;
	struct statx status;
	uint64_t access = 0;

	if (fd < 0)
		return 0;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_TYPE, &status) < 0 || fstatfs(fd, &filesystem) < 0)
		return FAIL_ERRNO(err, "%s", path);
	if (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return 0;
	if (S_ISSOCK(status.stx_mode)) /* mounted by itself, so that it can be reached */
		access = ACCESS_RESOLVE_UNIX;
	else if (writable && !(filesystem.f_flags & ST_RDONLY))
		access = ACCESS_WRITE |
			 (S_ISDIR(status.stx_mode) ? ACCESS_CHANGE_ENTRIES | ACCESS_RESOLVE_UNIX : 0);
	return allow(rules, fd, access) < 0 ? FAIL_ERRNO(err, "%s", path) : 0;
}

/* /dev/stdout opens the file anew. A pipe or a socket needs no rule and takes none. */
static int allow_streams(const struct ruleset *rules, struct error *err)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		int flags = fcntl(fd, F_GETFL);

		if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY && allow(rules, fd, ACCESS_WRITE) < 0 &&
		    errno != EBADFD)
			return FAIL_ERRNO(err, "descriptor %d", fd);
	}
	return 0;
}

static int allow_all(struct arena *arena, const struct ruleset *rules, const struct spec *spec,
		     struct error *err)
{
	if (!spec->root_readonly && allow_mount(rules, "/", true, err) < 0)
		return -1;
	EACH(mount, spec->mounts) {
		struct mount_options options;
		bool writable;

		if (mount_options_parse(arena, mount, &options, err) < 0)
			return -1;
		writable = !((options.top.set | options.all.set) & MOUNT_ATTR_RDONLY);
		if ((writable || options.bind) &&
		    allow_mount(rules, path_clean(arena, mount->destination), writable, err) < 0)
			return -1;
	}
	EACH(device, spec->devices)
		if (allow_devices(rules, device->path, err) < 0)
			return -1;
	return allow_devices(rules, "/dev", err) < 0 ? -1 : allow_streams(rules, err);
}

int landlock_confine(struct arena *arena, const struct spec *spec, bool scoped, struct error *err)
{
	struct restrictions wanted = {};
	int abi = landlock_abi();
	AUTO_CLOSE int fd = -1;

	if (abi == 0)
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(restrictions_since) && restrictions_since[i].abi <= abi; i++) {
		wanted.files |= restrictions_since[i].adds.files;
		wanted.scopes |= scoped ? restrictions_since[i].adds.scopes : 0;
	}
	if ((fd = (int)syscall(SYS_landlock_create_ruleset, &wanted, sizeof(wanted), 0)) < 0)
		return FAIL_ERRNO(err, "landlock: create a ruleset");
	if (allow_all(arena, &(struct ruleset){ fd, wanted.files }, spec, err) < 0)
		return FAIL_WITHIN(err, "landlock");
	return syscall(SYS_landlock_restrict_self, fd, 0) < 0 ? FAIL_ERRNO(err, "landlock: restrict") : 0;
}
