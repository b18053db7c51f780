#include "runtime/linux/seal.h"

#include "runtime/base/fd.h"
#include "runtime/linux/image.h"
#include "runtime/linux/mount_api.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x0010U
#endif

#define ALL_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

struct seal {
	int image, copy; /* the installed file is closed once it is copied, and the copy once it is adopted */
	bool executed;   /* and not adopted */
	struct prctl_mm_map layout;
};

static bool has_all_seals(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);

	return seals >= 0 && (seals & ALL_SEALS) == ALL_SEALS;
}

/* Whether the image is the overlay of open_through_overlay: one that is mounted nowhere. */
static bool on_detached_overlay(int image)
{
	struct statfs filesystem;
	char path[PATH_MAX] = { 0 };

	return fstatfs(image, &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC &&
	       (filesystem.f_flags & ST_RDONLY) && readlink("/proc/self/exe", path, sizeof(path) - 1) > 0 &&
	       strrchr(path, '/') == path;
}

static int make_memfd(void)
{
	int copy = memfd_create("sbx", MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);

	/* Before Linux 6.3 there is no such flag, and every memfd is executable. */
	return copy < 0 && errno == EINVAL ? memfd_create("sbx", MFD_CLOEXEC | MFD_ALLOW_SEALING) : copy;
}

int seal_fill(struct seal *seal, struct error *err)
{
	if (!seal || seal->image < 0)
		return 0;
	for (size_t left = image_size(seal->executed); left > 0;) {
		ssize_t copied = sendfile(seal->copy, seal->image, NULL, MIN(left, (size_t)INT_MAX));

		if (copied < 0)
			return FAIL_ERRNO(err, "make a sealed copy of sbx");
		left = copied == 0 ? 0 : left - (size_t)copied;
	}
	if (fcntl(seal->copy, F_ADD_SEALS, ALL_SEALS) < 0)
		return FAIL_ERRNO(err, "seal the copy of sbx");
	close_fd(&seal->image);
	return 0;
}

int seal_adopt(struct seal *seal, struct error *err)
{
	if (!seal || seal->copy < 0)
		return 0;
	if (!has_all_seals(seal->copy))
		return FAIL(err, "the copy of sbx is not sealed");
	if (!image_replace(seal->copy, &seal->layout))
		return FAIL_ERRNO(err, "switch to the sealed copy of sbx");
	close_fd(&seal->image);
	close_fd(&seal->copy);
	return 0;
}

int seal_now(struct seal *seal, struct error *err)
{
	return seal_fill(seal, err) < 0 ? -1 : seal_adopt(seal, err);
}

/* An overlay with no upper layer can never be made writable. It needs two lower ones, so /dev pads it. */
static int open_through_overlay(struct error *err)
{
	char path[PATH_MAX] = { 0 }, layers[PATH_MAX + 8];

	if (readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		return FAIL_ERRNO(err, "/proc/self/exe");

	const char *name = strrchr(path, '/') + 1;
	snprintf(layers, sizeof(layers), "%.*s:/dev", (int)(name - path), path);

	AUTO_CLOSE int context = sys_fsopen("overlay");
	AUTO_CLOSE int overlay = -1;
	if (context >= 0 && sys_fsconfig(context, FSCONFIG_SET_STRING, "lowerdir", layers) == 0 &&
	    sys_fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL) == 0)
		overlay = sys_fsmount(context, MOUNT_ATTR_RDONLY);

	int image = overlay < 0 ? -1 : openat(overlay, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	return image < 0
		       ? FAIL_ERRNO(err,
				    "vm.memfd_noexec forbids a sealed copy of sbx, and an overlay failed too")
		       : image;
}

static int execute_copy(struct seal *seal, char **argv, struct error *err)
{
	seal->executed = true;
	if (seal->copy >= 0 ? seal_fill(seal, err) < 0 : (seal->copy = open_through_overlay(err)) < 0)
		return -1;
	fexecve(seal->copy, argv, environ);
	return FAIL_ERRNO(err, "execute the sealed copy of sbx");
}

int seal_begin(struct arena *arena, char **argv, struct seal **begun, struct error *err)
{
	AUTO_CLOSE int image = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);

	*begun = NULL;
	if (image < 0)
		return FAIL_ERRNO(err, "/proc/self/exe");
	/* Decided from the descriptor: the environment is the caller's word. */
	if (has_all_seals(image) || on_detached_overlay(image)) {
		prctl(PR_SET_NAME, program_invocation_short_name);
		return 0;
	}

	struct seal *seal = ARENA_NEW(arena, struct seal);
	seal->image = take_fd(&image);
	seal->copy = make_memfd();
	if (seal->copy < 0 && errno != EACCES)
		return FAIL_ERRNO(err, "make a sealed copy of sbx");
	if (seal->copy < 0 || !image_prepare(seal->image, &seal->layout))
		return execute_copy(seal, argv, err);
	*begun = seal;
	return 0;
}
