#include "runtime/linux/mount/resolve.h"

#include "runtime/base/fd.h"
#include "runtime/base/path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_LINKS 40

/* The part of a path that is known to be free of links, and the part that is still to go. */
struct walk {
	struct arena *arena;
	int root;
	enum missing missing;
	char done[PATH_MAX];
	const char *rest;
	int at; /* what done leads to; -1 for the root */
	unsigned links;
	bool made;
};

int open_resolving(int dir, const char *path, int flags, uint64_t resolve)
{
	struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC,
				.resolve = resolve | RESOLVE_NO_MAGICLINKS };

	return (int)syscall(SYS_openat2, dir, path, &how, sizeof(how));
}

int open_beneath(int dir, const char *path, int flags)
{
	return open_resolving(dir, path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

/* Every descriptor that this file hands out comes from here, so its path is known exactly. */
static int open_exact(int root, const char *path)
{
	return open_resolving(root, path[0] ? path : "/", O_PATH, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
}

static int walk_directory(const struct walk *walk)
{
	return walk->at < 0 ? walk->root : walk->at;
}

static int walk_arrive(struct walk *walk)
{
	int next = open_exact(walk->root, walk->done);

	if (next < 0)
		return -1;
	close_fd(&walk->at);
	walk->at = next;
	return 0;
}

static int walk_up(struct walk *walk)
{
	char *slash = strrchr(walk->done, '/');

	if (slash)
		*slash = '\0';
	return walk_arrive(walk);
}

/* The link's text goes ahead of the rest, so a dangling link leads to where the file should be made. */
static int walk_link(struct walk *walk, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(walk_directory(walk), name, target, sizeof(target) - 1);

	if (length < 0)
		return -1;
	if (++walk->links > MAX_LINKS) {
		errno = ELOOP;
		return -1;
	}
	target[length] = '\0';
	walk->rest = arena_printf(walk->arena, "%s/%s", target, walk->rest);
	if (target[0] == '/')
		walk->done[0] = '\0';
	return walk_up(walk);
}

static int walk_make(struct walk *walk, const char *name)
{
	bool file = walk->missing == MISSING_MAKES_FILE && !walk->rest[strspn(walk->rest, "/")];
	int dir = walk_directory(walk);

	walk->made = (file ? mknodat(dir, name, S_IFREG | 0644, 0) : mkdirat(dir, name, 0755)) == 0;
	/* Another container with the same root may have been first. */
	return walk->made || errno == EEXIST ? walk_arrive(walk) : -1;
}

static int walk_down(struct walk *walk, const char *name, size_t length)
{
	size_t used = strlen(walk->done);
	char *added = walk->done + used + 1;

	if (used + length + 2 > sizeof(walk->done)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	added[-1] = '/';
	*(char *)mempcpy(added, name, length) = '\0';
	if (walk_arrive(walk) == 0)
		return 0;
	if (errno == ELOOP)
		return walk_link(walk, added);
	return errno == ENOENT && walk->missing != MISSING_FAILS ? walk_make(walk, added) : -1;
}

static int walk_all(struct walk *walk)
{
	while (*(walk->rest += strspn(walk->rest, "/"))) {
		const char *name = walk->rest;
		size_t length = strcspn(name, "/");
		bool dots = length <= 2 && strspn(name, ".") == length;

		walk->rest += length;
		if (dots && length == 1)
			continue;
		if ((dots ? walk_up(walk) : walk_down(walk, name, length)) < 0)
			return -1;
	}
	return 0;
}

/* The walk would read a magic link as plain text. The kernel knows one when it meets it. */
static bool meets_magic_link(int root, const char *path)
{
	AUTO_CLOSE int fd = open_resolving(root, path, O_PATH, RESOLVE_IN_ROOT);

	return fd < 0 && errno == ELOOP;
}

static int resolve_by_walking(struct arena *arena, int root, enum missing missing, struct resolved *resolved)
{
	struct walk walk = {
		.arena = arena, .root = root, .missing = missing, .rest = resolved->path, .at = -1
	};

	if (walk_all(&walk) < 0) {
		close_fd(&walk.at);
		return -1;
	}
	*resolved = (struct resolved){ path_clean(arena, walk.done), walk.made };
	return walk.at;
}

int resolve_in_root(struct arena *arena, int root, const char *path, enum missing missing,
		    struct resolved *resolved, struct error *err)
{
	struct resolved result = { .path = path_clean(arena, path) };
	int fd = open_exact(root, result.path);

	if (fd < 0 && (errno == ELOOP ? !meets_magic_link(root, result.path)
				      : errno == ENOENT && missing != MISSING_FAILS))
		fd = resolve_by_walking(arena, root, missing, &result);
	if (fd < 0)
		return FAIL_ERRNO(err, "%s%s", missing == MISSING_FAILS ? "" : "create ", path);
	if (resolved)
		*resolved = result;
	return fd;
}

int resolve_parent(struct arena *arena, int root, const char *path, enum missing missing, const char **name,
		   struct error *err)
{
	char *parent = path_clean(arena, path), *slash = strrchr(parent, '/');

	*slash = '\0';
	*name = slash + 1;
	return resolve_in_root(arena, root, slash == parent ? "/" : parent, missing, NULL, err);
}
