#include "runtime/linux/mount/pty.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/linux/mount/mount.h"
#include "runtime/linux/mount/resolve.h"
#include "runtime/plan/mount_rules.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

int pty_open_in(struct arena *arena, int root, int *master, int *peer, struct error *err)
{
	AUTO_CLOSE int devpts = resolve_in_root(arena, root, "/dev/pts", MISSING_FAILS, NULL, err), ptmx = -1;
	struct statfs filesystem;

	if (devpts < 0 || fstatfs(devpts, &filesystem) < 0 || filesystem.f_type != DEVPTS_SUPER_MAGIC)
		return FAIL(err, "process.terminal: a devpts must be mounted on /dev/pts");
	if ((ptmx = open_beneath(devpts, "ptmx", O_RDWR | O_NOCTTY)) < 0)
		return FAIL_ERRNO(err, "process.terminal: /dev/pts/ptmx");
	if (unlockpt(ptmx) < 0 || (*peer = ioctl(ptmx, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
		return FAIL_ERRNO(err, "process.terminal: open the pty");
	*master = take_fd(&ptmx);
	return 0;
}

int pty_bind_console(struct arena *arena, int root, int peer, struct error *err)
{
	static const struct mount_step console = { .kind = MOUNT_BIND, .destination = "/dev/console" };
	struct resolved place;
	AUTO_CLOSE int target =
		resolve_in_root(arena, root, console.destination, MISSING_MAKES_FILE, &place, err);
	AUTO_CLOSE int mount = -1;

	if (target < 0 || mount_check_destination(&console, place.path, err) < 0)
		return FAIL_WITHIN(err, "process.terminal");
	mount = mount_copy_onto(peer, target, 0);
	return mount < 0 ? FAIL_ERRNO(err, "process.terminal: mount on /dev/console") : 0;
}
