/* A container's directory in the state root, and its lock. */
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/container/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* Engines match these words, so the text of the code is not appended. */
static int fail_plainly(struct error *err, int code, const char *message)
{
	error_set(err, 0, "%s", message);
	err->code = code;
	return -1;
}

static int fail_as_unknown(struct error *err)
{
	return fail_plainly(err, ENOENT, "container does not exist");
}

struct container *container_new(const struct runtime *runtime, const char *id)
{
	struct container *container = ARENA_NEW(runtime->arena, struct container);

	*container = (struct container){
		.runtime = *runtime,
		.arena = runtime->arena,
		.id = id,
		.root = -1,
		.dir = -1,
		.pidfd = -1,
		.member = -1,
	};
	return container;
}

void container_close(struct container *container)
{
	if (container->creation)
		job_end(container->creation);
	if (container->cgroup)
		cgroup_close(container->cgroup);
	container->creation = NULL;
	close_fd(&container->pidfd);
	close_fd(&container->member);
	close_fd(&container->dir);
	close_fd(&container->root);
}

/* Anyone could have made a directory of the expected name in /tmp. */
static bool root_needs_check(const struct runtime *runtime)
{
	return text_after(runtime->root, "/tmp/sbx-") &&
	       text_equal(runtime->root, runtime_default_root(runtime->arena));
}

int state_open_root(struct container *container, struct error *err)
{
	const char *root = container->runtime.root;

	container->root = root_needs_check(&container->runtime)
				  ? private_directory_ensure(AT_FDCWD, root, err)
				  : directory_ensure(AT_FDCWD, root, 0700, err);
	return container->root < 0 ? FAIL_WITHIN(err, "the state directory (--root)") : 0;
}

/* The same for a reader, which makes nothing: a root that is missing holds no container. */
static int open_existing_root(const struct runtime *runtime, struct error *err)
{
	AUTO_CLOSE int root = open(runtime->root, DIRECTORY_FLAGS);

	if (root < 0)
		return errno == ENOENT ? fail_as_unknown(err)
				       : FAIL_ERRNO(err, "the state directory %s", runtime->root);
	return root_needs_check(runtime) ? private_directory_ensure(AT_FDCWD, runtime->root, err)
					 : take_fd(&root);
}

static int open_directory(struct container *container, struct error *err)
{
	container->dir = openat(container->root, container->id, DIRECTORY_FLAGS | O_NOFOLLOW);
	if (container->dir < 0)
		return errno == ENOENT ? fail_as_unknown(err)
				       : FAIL_ERRNO(err, "%s/%s", container->runtime.root, container->id);
	return 0;
}

int container_open(const struct runtime *runtime, const char *id, struct container **opened,
		   struct error *err)
{
	struct container *container = container_new(runtime, id);

	if (container_id_check(id, err) < 0 || (container->root = open_existing_root(runtime, err)) < 0 ||
	    open_directory(container, err) < 0 || record_read(container, err) < 0) {
		container_close(container);
		return -1;
	}
	*opened = container;
	return 0;
}

int state_claim(struct container *container, struct error *err)
{
	static const char taken[] = "container with given ID already exists";

	if (mkdirat(container->root, container->id, 0700) < 0)
		return errno == EEXIST
			       ? fail_plainly(err, EEXIST, taken)
			       : FAIL_ERRNO(err, "make %s/%s", container->runtime.root, container->id);
	if (open_directory(container, err) < 0 || state_lock(container, err) < 0) {
		if (err->code != ENOENT)
			unlinkat(container->root, container->id, AT_REMOVEDIR);
		close_fd(&container->dir);
		return -1;
	}
	/* Before the lock, a delete may have removed the directory and another create made it anew. */
	if (faccessat(container->dir, RECORD_FILE, F_OK, 0) == 0) {
		close_fd(&container->dir);
		return fail_plainly(err, EEXIST, taken);
	}
	return 0;
}

int state_lock(struct container *container, struct error *err)
{
	struct stat held, named;

	if (container->locked)
		return 0;
	if (TEMP_FAILURE_RETRY(flock(container->dir, LOCK_EX)) < 0 || fstat(container->dir, &held) < 0)
		return FAIL_ERRNO(err, "lock the container's state");
	if (fstatat(container->root, container->id, &named, AT_SYMLINK_NOFOLLOW) < 0 ||
	    named.st_ino != held.st_ino) {
		flock(container->dir, LOCK_UN);
		return fail_as_unknown(err);
	}
	container->locked = true;
	return 0;
}

void state_unlock(struct container *container)
{
	if (container->locked)
		flock(container->dir, LOCK_UN);
	container->locked = false;
}

bool state_locked_by_another(struct container *container)
{
	if (container->locked)
		return false;
	if (flock(container->dir, LOCK_SH | LOCK_NB) < 0)
		return true;
	flock(container->dir, LOCK_UN);
	return false;
}

int state_write(struct container *container, const char *name, struct json_writer *out, struct error *err)
{
	struct bytes text = json_writer_finish(out);
	AUTO_CLOSE int fd = openat(container->dir, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0 || write_all(fd, text.data, text.length) < 0)
		return FAIL_ERRNO(err, "write %s/%s/%s", container->runtime.root, container->id, name);
	return 0;
}

static int empty_directory(struct arena *arena, int dir, struct error *err)
{
	struct strings names = { 0 };

	if (directory_list(arena, dir, &names, err) < 0)
		return -1;
	EACH(name, names) {
		if (unlinkat(dir, *name, 0) == 0 || errno == ENOENT)
			continue;

		AUTO_CLOSE int below =
			errno == EISDIR ? openat(dir, *name, DIRECTORY_FLAGS | O_NOFOLLOW) : -1;
		if (below >= 0 && empty_directory(arena, below, err) < 0)
			return -1;
		if (below < 0 || unlinkat(dir, *name, AT_REMOVEDIR) < 0)
			return FAIL_ERRNO(err, "remove %s", *name);
	}
	return 0;
}

int state_remove(struct container *container, struct error *err)
{
	if (empty_directory(container->arena, container->dir, err) < 0)
		return FAIL_WITHIN(err, "%s/%s", container->runtime.root, container->id);
	if (unlinkat(container->root, container->id, AT_REMOVEDIR) < 0)
		return FAIL_ERRNO(err, "remove %s/%s", container->runtime.root, container->id);
	container->gone = true;
	state_unlock(container);
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int container_list(const struct runtime *runtime, struct strings *ids, struct error *err)
{
	AUTO_CLOSE int root = open_existing_root(runtime, err);
	struct strings names = { 0 };

	if (root < 0)
		return err->code == ENOENT ? 0 : -1;
	if (directory_list(runtime->arena, root, &names, err) < 0)
		return -1;
	EACH(name, names)
		if (container_id_check(*name, err) == 0)
			VEC_PUSH(runtime->arena, ids, *name);
	if (ids->len > 0)
		qsort(ids->at, ids->len, sizeof(*ids->at), compare_ids);
	return 0;
}
