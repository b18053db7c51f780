#include "runtime/linux/idmap.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/linux/mount_api.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/wait.h>

static int open_user_namespace(struct arena *arena, pid_t pid, struct error *err)
{
	int fd = open(arena_printf(arena, "/proc/%d/ns/user", pid), O_RDONLY | O_CLOEXEC);

	return fd < 0 ? FAIL_ERRNO(err, "open the user namespace") : fd;
}

static int write_maps(struct arena *arena, pid_t pid, const char *file, const struct id_maps *maps,
		      struct error *err)
{
	const char *text = "";

	EACH(map, *maps)
		text = arena_printf(arena, "%s%u %u %u\n", text, map->container_id, map->host_id, map->size);
	return file_put(AT_FDCWD, arena_printf(arena, "/proc/%d/%s", pid, file), text, err);
}

/* Only a process can make a user namespace. This one ends when the pipe closes, also if sbx is killed. */
static int make_user_namespace(struct arena *arena, const struct mount_spec *mount, struct error *err)
{
	struct clone_args args = { .flags = CLONE_NEWUSER, .exit_signal = SIGCHLD };
	int hold[2], fd = -1;
	pid_t pid;

	if (pipe2(hold, O_CLOEXEC) < 0)
		return FAIL_ERRNO(err, "pipe");
	pid = (pid_t)syscall(SYS_clone3, &args, sizeof(args));
	if (pid == 0) {
		close(hold[1]);
		_exit(read(hold[0], &fd, 1) != 0);
	}
	if (pid < 0)
		error_set(err, errno, "make a user namespace");
	else if (write_maps(arena, pid, "uid_map", &mount->uid_maps, err) == 0 &&
		 write_maps(arena, pid, "gid_map", &mount->gid_maps, err) == 0)
		fd = open_user_namespace(arena, pid, err);
	close(hold[0]);
	close(hold[1]);
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return fd;
}

int idmap_apply(struct arena *arena, int mount, const struct mount_step *step, pid_t container,
		struct error *err)
{
	AUTO_CLOSE int user = step->idmap->uid_maps.len ? make_user_namespace(arena, step->idmap, err)
							: open_user_namespace(arena, container, err);
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (uint64_t)user };

	if (user < 0)
		return FAIL_WITHIN(err, "idmap");
	if (sys_mount_setattr(mount, step->idmap_recursive ? AT_RECURSIVE : 0, attr) < 0)
		return FAIL_ERRNO(err, "idmap%s",
				  errno == EINVAL ? ": the file system may not support it" : "");
	return 0;
}
