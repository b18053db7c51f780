#include "runtime/linux/process/procfs.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/linux/mount/api.h"
#include "runtime/linux/mount/resolve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define PROC_ROOT_INODE 1

bool procfs_is_top(int fd)
{
	struct statfs filesystem;
	struct stat status;

	return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC &&
	       fstat(fd, &status) == 0 && status.st_ino == PROC_ROOT_INODE;
}

int procfs_open(struct error *err)
{
	AUTO_CLOSE int context = sys_fsopen("proc");
	AUTO_CLOSE int procfs = -1;

	if (context >= 0 && sys_fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL) == 0)
		procfs = sys_fsmount(context, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	if (procfs < 0 && errno == EPERM)
		procfs = open("/proc", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (procfs < 0)
		return FAIL_ERRNO(err, "open a procfs");
	if (!procfs_is_top(procfs))
		return FAIL(err, "/proc is not the root of a procfs");
	return take_fd(&procfs);
}

int procfs_write(int procfs, const char *path, const char *text, struct error *err)
{
	AUTO_CLOSE int fd = open_resolving(procfs, path, O_WRONLY, RESOLVE_BENEATH | RESOLVE_NO_XDEV);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return FAIL_ERRNO(err, "write \"%.200s\" to /proc/%s", text, path);
	return 0;
}

static int sysctl_write(struct arena *arena, int procfs, const struct pair *sysctl, struct error *err)
{
	const char *path = sysctl_path(arena, sysctl->key);

	/* The file is the host root's alone, but the call is open to the root of a user namespace. */
	if (text_equal(path, "kernel/domainname"))
		return setdomainname(sysctl->value, strlen(sysctl->value)) < 0
			       ? FAIL_ERRNO(err, "setdomainname")
			       : 0;
	/* An empty write would be no write at all. */
	return procfs_write(procfs, arena_printf(arena, "sys/%s", path),
			    sysctl->value[0] ? sysctl->value : "\n", err);
}

int sysctls_write(struct arena *arena, int procfs, const struct pairs *sysctls, struct error *err)
{
	EACH(sysctl, *sysctls)
		if (sysctl_write(arena, procfs, sysctl, err) < 0)
			return FAIL_WITHIN(err, "linux.sysctl.%s", sysctl->key);
	return 0;
}
