#include "runtime/linux/process/namespace.h"

#include "runtime/base/fd.h"
#include "runtime/linux/process/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_callers(enum namespace_type type, const struct stat *namespace)
{
	static const char *const files[NS_TYPES] = {
		[NS_USER] = "/proc/self/ns/user",
		[NS_NET] = "/proc/self/ns/net",
		[NS_IPC] = "/proc/self/ns/ipc",
		[NS_UTS] = "/proc/self/ns/uts",
	};
	struct stat own;

	return files[type] && stat(files[type], &own) == 0 && own.st_dev == namespace->st_dev &&
	       own.st_ino == namespace->st_ino;
}

static int check_no_sysctl_in(const struct spec *spec, enum namespace_type type, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };

	EACH(sysctl, spec->sysctls)
		if (sysctl_namespace(&scratch, sysctl->key) == type)
			return FAIL(err, "it is the host's, which linux.sysctl.%.200s would change",
				    sysctl->key);
	return 0;
}

static int open_namespace(const struct spec *spec, enum namespace_type type, int *fd, struct error *err)
{
	const char *path = spec->namespaces[type].path;
	struct stat status;

	/* O_NONBLOCK, since the path may name a FIFO. */
	*fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status) < 0)
		return FAIL_ERRNO(err, "%s", path);
	if (!S_ISREG(status.st_mode) || ioctl(*fd, NS_GET_NSTYPE) != namespace_flag(type))
		return FAIL(err, "%s is not a %s namespace", path, namespace_name(type));
	if (!is_callers(type, &status))
		return 0;
	/* The kernel refuses to "join" the user namespace that a process is in. */
	if (type == NS_USER)
		close_fd(fd);
	return check_no_sysctl_in(spec, type, err);
}

int namespaces_open(const struct spec *spec, int fds[NS_TYPES], struct error *err)
{
	for (enum namespace_type type = 0; type < NS_TYPES; type++)
		if (spec->namespaces[type].path && open_namespace(spec, type, &fds[type], err) < 0)
			return FAIL_WITHIN(err, "linux.namespaces (%s)", namespace_name(type));
	return 0;
}

static int join(int fds[NS_TYPES], enum namespace_type type, struct error *err)
{
	if (fds[type] >= 0 && setns(fds[type], namespace_flag(type)) < 0)
		return FAIL_ERRNO(err, "linux.namespaces: join the %s namespace", namespace_name(type));
	close_fd(&fds[type]);
	return 0;
}

int namespaces_join(int fds[NS_TYPES], struct error *err)
{
	/*
	 * Entering a user namespace forfeits rights over the host's namespaces, and gives rights
	 * over its own. So the others are tried before it, and what was refused again after it.
	 */
	for (enum namespace_type type = NS_USER + 1; type < NS_TYPES; type++)
		if (join(fds, type, err) < 0 && (err->code != EPERM || fds[NS_USER] < 0))
			return -1;
	for (enum namespace_type type = NS_USER; type < NS_TYPES; type++)
		if (join(fds, type, err) < 0)
			return -1;
	return 0;
}

int namespaces_to_enter(const struct spec *spec, pid_t pid, int *flags, struct error *err)
{
	struct stat user;
	char path[48];

	*flags = 0;
	for (enum namespace_type type = 0; type < NS_TYPES; type++)
		if (spec->namespaces[type].present)
			*flags |= namespace_flag(type);
	if (!(*flags & CLONE_NEWUSER))
		return 0;

	snprintf(path, sizeof(path), "/proc/%d/ns/user", pid);
	if (stat(path, &user) < 0)
		return FAIL_ERRNO(err, "%s", path);
	if (is_callers(NS_USER, &user))
		*flags &= ~CLONE_NEWUSER;
	return 0;
}

int namespaces_unshare(int flags, struct error *err)
{
	return flags && unshare(flags) < 0 ? FAIL_ERRNO(err, "linux.namespaces: unshare") : 0;
}

static const char *offset_line(struct arena *arena, const char *clock, const struct time_offset *offset)
{
	return offset ? arena_printf(arena, "%s %" PRId64 " %" PRIu32 "\n", clock, offset->seconds,
				     offset->nanoseconds)
		      : "";
}

int time_namespace_enter(struct arena *arena, const struct spec *spec, int procfs, struct error *err)
{
	const char *offsets =
		arena_printf(arena, "%s%s", offset_line(arena, "monotonic", spec->monotonic_offset),
			     offset_line(arena, "boottime", spec->boottime_offset));

	/* The offsets freeze once a process has entered. */
	if (namespaces_unshare(CLONE_NEWTIME, err) < 0 ||
	    procfs_write(procfs, "self/timens_offsets", offsets, err) < 0)
		return FAIL_WITHIN(err, "linux.timeOffsets");

	AUTO_CLOSE int made = openat(procfs, "self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
	if (made < 0 || setns(made, CLONE_NEWTIME) < 0)
		return FAIL_ERRNO(err, "linux.timeOffsets: enter the time namespace");
	return 0;
}

int uts_names_set(const struct spec *spec, struct error *err)
{
	if (spec->hostname && sethostname(spec->hostname, strlen(spec->hostname)) < 0)
		return FAIL_ERRNO(err, "hostname");
	if (spec->domainname && setdomainname(spec->domainname, strlen(spec->domainname)) < 0)
		return FAIL_ERRNO(err, "domainname");
	return 0;
}
