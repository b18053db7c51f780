#include "runtime/container/transfer.h"

#include "runtime/base/fd.h"
#include "runtime/base/number.h"
#include "runtime/base/text.h"
#include "runtime/linux/resolve.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#define MAX_MAP_BYTES 16384

/* The host, or the container. */
struct side {
	struct arena *arena;
	int root; /* -1 for the host */
	const char *path;
};

/* An entry of a directory, which may be ".". */
struct place {
	int dir;
	const char *name;
};

static void place_close(struct place *place)
{
	close_fd(&place->dir);
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && text_equal(text + strlen(text) - strlen(end), end);
}

/* Follows links. *real is the path without them. */
static int side_open(const struct side *side, const char *path, const char **real, struct error *err)
{
	struct resolved resolved = {};
	struct statfs filesystem;
	AUTO_CLOSE int fd = -1;
	char buffer[PATH_MAX];

	if (side->root < 0) {
		if (!realpath(path, buffer) || (fd = open(buffer, O_PATH | O_CLOEXEC)) < 0)
			return FAIL_ERRNO(err, "%s", path);
		*real = arena_strdup(side->arena, buffer);
		return take_fd(&fd);
	}
	if ((fd = resolve_in_root(side->arena, side->root, path, MISSING_FAILS, &resolved, err)) < 0)
		return -1;
	/* The kernel would answer there by the caller's privilege, not by the container's. */
	if (fstatfs(fd, &filesystem) < 0 || filesystem.f_type == PROC_SUPER_MAGIC ||
	    filesystem.f_type == SYSFS_MAGIC)
		return FAIL(err, "%s leads into the kernel's own files", path);
	*real = resolved.path;
	return take_fd(&fd);
}

static int place_in_parent(const struct side *side, const char *path, struct place *place, struct error *err)
{
	char *parent = arena_strdup(side->arena, path), *slash;
	const char *real;

	while ((slash = strrchr(parent, '/')) && slash > parent && slash[1] == '\0')
		*slash = '\0';
	place->name = slash ? slash + 1 : parent;
	if (slash)
		*slash = '\0';
	place->dir = side_open(side, !slash ? "." : slash == parent ? "/" : parent, &real, err);
	return place->dir < 0 ? -1 : 0;
}

static int find_source(const struct side *side, struct place *source, bool *directory, struct error *err)
{
	const char *real;
	AUTO_CLOSE int fd = side_open(side, side->path, &real, err);
	struct stat status;

	if (fd < 0)
		return -1;
	if (fstat(fd, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return FAIL(err, "%s is neither a regular file nor a directory", side->path);
	*directory = S_ISDIR(status.st_mode);
	if (!text_equal(real, "/"))
		return place_in_parent(side, real, source, err);
	*source = (struct place){ take_fd(&fd), "." };
	return 0;
}

/* The name that the source was given, which is not that of a link's target. NULL for its entries alone. */
static const char *given_name(struct arena *arena, const char *path)
{
	struct strings names = text_split(arena, path, "/");
	const char *last = names.len ? names.at[names.len - 1] : ".";

	return text_equal(last, ".") || text_equal(last, "..") ? NULL : last;
}

static int find_destination(const struct side *side, const char *name, bool directory,
			    struct place *destination, struct error *err)
{
	const char *real;
	AUTO_CLOSE int fd = side_open(side, side->path, &real, err);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
		*destination = (struct place){ take_fd(&fd), name ?: "." };
		return 0;
	}
	if (fd < 0 && err->code != ENOENT)
		return -1;
	if (!directory && ends_with(side->path, "/"))
		return FAIL_CODE(err, fd < 0 ? ENOENT : ENOTDIR, "%s", side->path);
	if (place_in_parent(side, side->path, destination, err) < 0)
		return -1;
	if (fstatat(destination->dir, destination->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    !S_ISREG(status.st_mode))
		return FAIL(err, "%s is a link or a special file, and is not replaced", side->path);
	return 0;
}

/* The lines of a map give an ID inside, the same ID as the reader knows it, and a count. */
static int to_host_id(struct arena *arena, pid_t pid, const char *file, uint32_t *id, struct error *err)
{
	struct strings words;
	struct bytes text;

	if (file_read(arena, AT_FDCWD, arena_printf(arena, "/proc/%d/%s", pid, file), MAX_MAP_BYTES, &text,
		      err) < 0)
		return -1;
	words = text_split(arena, text.data, " \n");
	for (size_t i = 0; i + 3 <= words.len; i += 3) {
		uint64_t line[3];

		for (size_t j = 0; j < 3; j++)
			if (parse_u64(words.at[i + j], UINT32_MAX, &line[j], err) < 0)
				return FAIL_WITHIN(err, "%s", file);
		if (*id >= line[0] && *id - line[0] < line[2]) {
			*id = (uint32_t)(*id - line[0] + line[1]);
			return 0;
		}
	}
	return FAIL(err, "the container's %s lacks %u", file, *id);
}

/* Root translates the workload's IDs. Anyone else has rights over them only inside their namespace. */
static int find_owner(const struct runtime *runtime, struct container *container, struct user_spec *owner,
		      struct error *err)
{
	struct container_info info;
	struct spec *spec;
	int pidfd;

	if (container_spec(container, &spec, err) < 0 || (pidfd = container_pidfd(container, err)) < 0)
		return -1;
	if (spec->process)
		*owner = spec->process->user;
	if (!spec->namespaces[NS_USER].present)
		return 0;
	if (runtime->rootless)
		return setns(pidfd, CLONE_NEWUSER) < 0 ? FAIL_ERRNO(err, "enter the user namespace") : 0;
	container_describe(container, &info);
	if (to_host_id(runtime->arena, info.pid, "uid_map", &owner->uid, err) < 0)
		return -1;
	return to_host_id(runtime->arena, info.pid, "gid_map", &owner->gid, err);
}

int container_transfer(const struct runtime *runtime, struct container *container, struct transfer *transfer,
		       struct error *err)
{
	__attribute__((cleanup(place_close))) struct place source = { -1 }, destination = { -1 };
	AUTO_CLOSE int root = container_open_root(container, err);
	const struct side host = { runtime->arena, -1, transfer->host_path };
	const struct side inside = { runtime->arena, root, transfer->container_path };
	const struct side *from = transfer->inward ? &host : &inside,
			  *to = transfer->inward ? &inside : &host;
	struct user_spec owner = {};
	bool directory;

	if (root < 0 || find_owner(runtime, container, &owner, err) < 0 ||
	    find_source(from, &source, &directory, err) < 0 ||
	    find_destination(to, given_name(runtime->arena, from->path), directory, &destination, err) < 0)
		return -1;
	transfer->copy.owner = (struct copy_owner){ transfer->inward, owner.uid, owner.gid };
	return copy_entry(&transfer->copy, source.dir, source.name, destination.dir, destination.name, err);
}
