/*
 * usage: floor ROOTFS FILTER
 * The bare system calls that running hardened.json takes: no parsing, no state, no checks, and a filter that
 * is compiled already. It is a yardstick, and unsafe on any root but the benchmark's.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) must(call, #call)
#define EACH(item, list) for (const __typeof__(*(list)) *(item) = list; (item) < (&(list))[1]; (item)++)
#define LOCKED (MS_NOSUID | MS_NODEV | MS_NOEXEC)

static const struct {
	const char *path, *type;
	unsigned long flags;
	const char *data;
} mounts[] = {
	{ "proc", "proc", LOCKED },
	{ "dev", "tmpfs", MS_NOSUID, "mode=755,size=65536k" },
	{ "dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620,gid=5" },
	{ "dev/shm", "tmpfs", LOCKED, "mode=1777,size=65536k" },
	{ "dev/mqueue", "mqueue", LOCKED },
	{ "sys", "sysfs", LOCKED | MS_RDONLY },
	{ "workspace", "tmpfs", MS_NOSUID | MS_NODEV, "size=256m,uid=10001,gid=10001" },
	{ "tmp", "tmpfs", LOCKED, "size=64m" },
};

static const struct {
	const char *path;
	unsigned major, minor;
} devices[] = {
	{ "dev/null", 1, 3 },   { "dev/zero", 1, 5 },    { "dev/full", 1, 7 },
	{ "dev/random", 1, 8 }, { "dev/urandom", 1, 9 }, { "dev/tty", 5, 0 },
};

static const struct {
	const char *controller, *file, *value;
} v1_limits[] = {
	{ "memory", "memory.limit_in_bytes", "536870912" },
	{ "cpu", "cpu.cfs_quota_us", "100000" },
	{ "pids", "pids.max", "256" },
	{ "devices", "devices.deny", "a" },
};

static const char *const controllers[] = { "cpu", "cpuacct", "memory", "devices", "freezer", "pids" };
static const char *const allowed[] = { "c *:* m",   "c 1:3 rwm", "c 1:5 rwm", "c 1:7 rwm",  "c 1:8 rwm",
				       "c 1:9 rwm", "c 5:0 rwm", "c 5:2 rwm", "c 136:* rwm" };
static const char *const links[] = { "dev/fd", "dev/stdin", "dev/stdout", "dev/stderr", "dev/ptmx" };
static const char *const readonly[] = { "proc/bus", "proc/fs", "proc/irq", "proc/sys", "proc/sysrq-trigger" };
static const char *const masked[] = { "proc/asound",      "proc/acpi",          "proc/kcore",
				      "proc/keys",        "proc/latency_stats", "proc/timer_list",
				      "proc/timer_stats", "proc/sched_debug",   "proc/scsi",
				      "sys/firmware" };

static pid_t own_pid;

static long must(long result, const char *call)
{
	if (result < 0) {
		perror(call);
		_exit(1);
	}
	return result;
}

static const char *cgroup(const char *controller, const char *file)
{
	static char path[128];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s/floor.%d/%s", controller, own_pid, file);
	return path;
}

static void put(const char *path, const char *text)
{
	int fd = (int)MUST(open(path, O_WRONLY | O_CLOEXEC));

	MUST(write(fd, text, strlen(text)));
	close(fd);
}

static void enter_root(const char *rootfs)
{
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(mount(rootfs, rootfs, NULL, MS_BIND | MS_REC, NULL));
	MUST(chdir(rootfs));
	umask(0);
	EACH(entry, mounts) {
		if (strchr(entry->path, '/'))
			MUST(mkdir(entry->path, 0755));
		MUST(mount(entry->type, entry->path, entry->type, entry->flags, entry->data));
	}
	EACH(device, devices)
		MUST(mknod(device->path, S_IFCHR | 0666, makedev(device->major, device->minor)));
	EACH(path, links)
		MUST(symlink("/proc/self/fd", *path));
	EACH(path, readonly)
		if (mount(*path, *path, NULL, MS_BIND, NULL) == 0)
			MUST(mount(NULL, *path, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY | LOCKED, NULL));
	EACH(path, masked)
		if (mount("dev/null", *path, NULL, MS_BIND, NULL) < 0 && errno == ENOTDIR)
			MUST(mount("tmpfs", *path, "tmpfs", MS_RDONLY, NULL));
	MUST(syscall(SYS_pivot_root, ".", "."));
	MUST(umount2(".", MNT_DETACH));
	MUST(mount(NULL, "/", NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));
	MUST(chdir("/workspace"));
}

static void run_child(const char *rootfs, const struct sock_fprog *filter, bool v2)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	if (!v2)
		EACH(controller, controllers)
			put(cgroup(*controller, "tasks"), "0");
	MUST(ioctl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), SIOCSIFFLAGS, &loopback));
	MUST(sethostname("sandbox", strlen("sandbox")));
	enter_root(rootfs);
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, 1024 }));
	for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0; capability++)
		;
	MUST(syscall(SYS_setgroups, 0, NULL));
	MUST(setgid(10001));
	MUST(setuid(10001));
	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter));
	MUST(execl("/bin/true", "true", NULL));
}

/* On v2 there is no device filter here, and the benchmark sets no limits. */
static void make_cgroup(bool v2, struct clone_args *args)
{
	if (v2) {
		MUST(mkdir(cgroup("", ""), 0755));
		args->flags |= CLONE_INTO_CGROUP;
		args->cgroup = (unsigned long)MUST(open(cgroup("", ""), O_PATH | O_CLOEXEC));
		return;
	}
	EACH(controller, controllers)
		MUST(mkdir(cgroup(*controller, ""), 0755));
	EACH(limit, v1_limits)
		put(cgroup(limit->controller, limit->file), limit->value);
	EACH(rule, allowed)
		put(cgroup("devices", "devices.allow"), *rule);
}

int main(int argc, char **argv)
{
	static struct sock_filter code[BPF_MAXINSNS];
	struct clone_args args = {
		.flags = CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWPID | CLONE_NEWNET,
		.exit_signal = SIGCHLD,
	};
	bool v2 = access("/sys/fs/cgroup/cgroup.controllers", F_OK) == 0;
	int status = 1;

	if (argc < 3)
		return 2;

	size_t size = (size_t)MUST(read(open(argv[2], O_RDONLY | O_CLOEXEC), code, sizeof(code)));
	own_pid = getpid();
	make_cgroup(v2, &args);

	pid_t child = (pid_t)MUST(syscall(SYS_clone3, &args, sizeof(args)));
	if (child == 0)
		run_child(argv[1], &(struct sock_fprog){ (unsigned short)(size / sizeof(*code)), code }, v2);
	MUST(waitpid(child, &status, 0));
	if (v2)
		MUST(rmdir(cgroup("", "")));
	else
		EACH(controller, controllers)
			MUST(rmdir(cgroup(*controller, "")));
	return status != 0;
}
