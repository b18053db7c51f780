#include "runtime/linux/mount/dev.h"

#include "runtime/base/fd.h"
#include "runtime/linux/mount/mount.h"
#include "runtime/linux/mount/resolve.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* What a bound device leaves in a root that has no tmpfs on /dev: an empty file with no permissions. */
#define MOUNT_POINT_MODE S_IFREG

static dev_t device_number(const struct device_spec *device)
{
	return device->type == S_IFIFO ? 0 : makedev((unsigned)device->major, (unsigned)device->minor);
}

static bool is_device(const struct stat *status, const struct device_spec *device)
{
	return (status->st_mode & S_IFMT) == device->type && status->st_rdev == device_number(device);
}

static int open_if_device(const char *path, const struct device_spec *device)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && is_device(&status, device) ? take_fd(&fd) : -1;
}

int dev_open_on_host(struct arena *arena, const struct device_spec *device, struct error *err)
{
	int fd = open_if_device(device->path, device);
	const char *number;

	if (fd >= 0)
		return fd;
	number = arena_printf(arena, "%" PRId64 ":%" PRId64, device->major, device->minor);
	fd = open_if_device(
		arena_printf(arena, "/dev/%s/%s", device->type == S_IFBLK ? "block" : "char", number),
		device);
	return fd >= 0 ? fd
		       : FAIL(err, "the host's %s is needed, but is not device %s", device->path, number);
}

static int use_existing(struct arena *arena, int dir, const char *name, const struct device_spec *device,
			struct error *err)
{
	AUTO_CLOSE int target = openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), source = -1, mount = -1;
	struct stat status;

	if (target < 0 || fstat(target, &status) < 0)
		return FAIL_ERRNO(err, "open");
	if (is_device(&status, device))
		return 0;
	if (status.st_mode != MOUNT_POINT_MODE || status.st_size != 0)
		return FAIL(err, "a file that is not this device is already there");
	if ((source = dev_open_on_host(arena, device, err)) < 0)
		return -1;
	mount = mount_copy_onto(source, target, 0);
	return mount < 0 ? FAIL_ERRNO(err, "bind the host's node") : 0;
}

static int make_in(struct arena *arena, int dir, const char *name, const struct device_spec *device,
		   struct error *err)
{
	mode_t mode = device->mode.set ? device->mode.value & ALLPERMS : DEFFILEMODE;

	if (mknodat(dir, name, device->type | mode, device_number(device)) < 0) {
		if (errno == EPERM && mknodat(dir, name, MOUNT_POINT_MODE, 0) == 0)
			errno = EEXIST;
		return errno == EEXIST ? use_existing(arena, dir, name, device, err)
				       : FAIL_ERRNO(err, "mknod");
	}
	if ((device->uid.set || device->gid.set) &&
	    fchownat(dir, name, device->uid.set ? device->uid.value : (uid_t)-1,
		     device->gid.set ? device->gid.value : (gid_t)-1, AT_SYMLINK_NOFOLLOW) < 0)
		return FAIL_ERRNO(err, "set the owner");
	return 0;
}

int dev_make(struct arena *arena, int root, const struct device_spec *device, struct error *err)
{
	const char *name;
	AUTO_CLOSE int dir = resolve_parent(arena, root, device->path, MISSING_MAKES_DIRECTORY, &name, err);

	if (dir < 0 || make_in(arena, dir, name, device, err) < 0)
		return FAIL_WITHIN(err, "linux.devices: %s", device->path);
	return 0;
}
