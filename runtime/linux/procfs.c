#include "runtime/linux/procfs.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define PROC_ROOT_INODE 1

int procfs_open(struct error *err)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "proc", FSOPEN_CLOEXEC);
	AUTO_CLOSE int procfs = -1;
	struct statfs filesystem;
	struct stat root;

	if (context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		procfs = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC,
				      MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	if (procfs < 0 && errno == EPERM)
		procfs = open("/proc", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (procfs < 0 || fstatfs(procfs, &filesystem) < 0 || fstat(procfs, &root) < 0)
		return FAIL_ERRNO(err, "open a procfs");
	if (filesystem.f_type != PROC_SUPER_MAGIC || root.st_ino != PROC_ROOT_INODE)
		return FAIL(err, "/proc is not the root of a procfs");
	return take_fd(&procfs);
}

int procfs_write(int procfs, const char *path, const char *text, struct error *err)
{
	struct open_how how = {
		.flags = O_WRONLY | O_CLOEXEC,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS,
	};
	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, procfs, path, &how, sizeof(how));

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
