#include "runtime/linux/mount/idmap.h"

#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/linux/mount/api.h"

#include <linux/sched.h>

static int write_maps(struct arena *arena, pid_t pid, const char *file, const struct id_maps *maps,
		      struct error *err)
{
	return file_put(AT_FDCWD, arena_printf(arena, "/proc/%d/%s", pid, file), id_maps_text(arena, maps),
			err);
}

/* Only a process can make a user namespace. This one ends when the pipe closes, should sbx be killed. */
static int make_user_namespace(struct arena *arena, const struct mount_spec *mount, struct error *err)
{
	AUTO_CLOSE int reader = -1, writer = -1;
	pid_t pid = make_pipe(&reader, &writer, err) < 0 ? -1 : process_clone(CLONE_NEWUSER, -1, NULL, err);
	int fd = -1;

	if (pid == 0) {
		close(writer);
		_exit(read(reader, &fd, 1) != 0);
	}
	if (pid > 0 && write_maps(arena, pid, "uid_map", &mount->uid_maps, err) == 0 &&
	    write_maps(arena, pid, "gid_map", &mount->gid_maps, err) == 0)
		fd = process_open_entry(pid, "ns/user", O_RDONLY, err);
	process_dismiss(&pid);
	return fd;
}

int idmap_apply(struct arena *arena, int mount, const struct mount_step *step, pid_t container,
		struct error *err)
{
	AUTO_CLOSE int user = step->idmap->uid_maps.len
				      ? make_user_namespace(arena, step->idmap, err)
				      : process_open_entry(container, "ns/user", O_RDONLY, err);
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (uint64_t)user };

	if (user < 0)
		return FAIL_WITHIN(err, "idmap");
	if (sys_mount_setattr(mount, step->idmap_recursive ? AT_RECURSIVE : 0, attr) < 0)
		return FAIL_ERRNO(err, "idmap%s",
				  errno == EINVAL ? ": the file system may not support it" : "");
	return 0;
}
