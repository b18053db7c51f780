#include "runtime/linux/mount/masks.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/linux/mount/api.h"
#include "runtime/linux/mount/dev.h"
#include "runtime/linux/mount/mount.h"
#include "runtime/linux/mount/resolve.h"
#include "runtime/plan/mount_parameters.h"

#include <sys/stat.h>

/* One null device covers every file and one empty tmpfs every directory. Each is opened on first use. */
struct covers {
	struct arena *arena;
	int root;
	const char *label;
	int null, empty;
};

static void covers_close(struct covers *covers)
{
	close_fd(&covers->null);
	close_fd(&covers->empty);
}

/* Read-only also for the null device: its mode and owner are the host's. */
static int cover(int source, int target, const char *path, struct error *err)
{
	AUTO_CLOSE int mount = mount_copy_onto(source, target, MOUNT_ATTR_RDONLY);

	return mount < 0 ? FAIL_ERRNO(err, "mount on %s", path) : 0;
}

static int make_read_only(struct covers *covers, int target, const char *path, struct error *err)
{
	if (!text_equal(path, "/"))
		return cover(target, target, path, err);
	if (sys_mount_setattr(covers->root, AT_RECURSIVE,
			      (struct mount_attr){ .attr_set = MOUNT_ATTR_RDONLY }) < 0)
		return FAIL_ERRNO(err, "/");
	return 0;
}

static int mask_with_new_tmpfs(struct covers *covers, int target, const char *path, struct error *err)
{
	struct mount_step step = { .destination = path, .source = "tmpfs", .type = "tmpfs" };

	step.top.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
	VEC_PUSH(covers->arena, &step.parameters, { "ro", NULL });
	if (covers->label)
		mount_parameters_label(covers->arena, &step, covers->label);
	return mount_attach(covers->arena, &step, &covers->empty, target, -1, err);
}

static int mask(struct covers *covers, int target, const char *path, struct error *err)
{
	static const struct device_spec null = { "/dev/null", S_IFCHR, 1, 3 };
	struct stat status;

	if (text_equal(path, "/"))
		return FAIL(err, "the root cannot be masked");
	if (fstat(target, &status) < 0)
		return FAIL_ERRNO(err, "%s", path);
	if (S_ISDIR(status.st_mode))
		return covers->empty < 0 ? mask_with_new_tmpfs(covers, target, path, err)
					 : cover(covers->empty, target, path, err);
	if (covers->null < 0 && (covers->null = dev_open_on_host(covers->arena, &null, err)) < 0)
		return -1;
	return cover(covers->null, target, path, err);
}

static int for_each_path(struct covers *covers, const char *field, const struct strings *paths,
			 int (*apply)(struct covers *, int, const char *, struct error *), struct error *err)
{
	for (size_t i = 0; i < paths->len; i++) {
		struct resolved place;
		AUTO_CLOSE int target = resolve_in_root(covers->arena, covers->root, paths->at[i],
							MISSING_FAILS, &place, err);

		if (target < 0 && (err->code == ENOENT || err->code == ENOTDIR))
			continue;
		if (target < 0 || apply(covers, target, place.path, err) < 0)
			return FAIL_WITHIN(err, "%s[%zu]", field, i);
	}
	return 0;
}

int masks_apply(struct arena *arena, int root, const struct spec *spec, const char *label, struct error *err)
{
	__attribute__((cleanup(covers_close))) struct covers covers = { arena, root, label, -1, -1 };

	if (for_each_path(&covers, "linux.readonlyPaths", &spec->readonly_paths, make_read_only, err) < 0)
		return -1;
	return for_each_path(&covers, "linux.maskedPaths", &spec->masked_paths, mask, err);
}
