/* Ends a container, and removes what was made for it. */
#include "runtime/backend/native/native.h"
#include "runtime/base/log.h"
#include "runtime/linux/mount/record.h"
#include "runtime/linux/mount/rootfs.h"
#include "runtime/linux/rdt.h"

#include <fcntl.h>
#include <signal.h>

#define DEATH_PATIENCE_MS 5000

int native_stop(struct container *container, struct error *err)
{
	int first = container->reaped ? -1 : container_first_pidfd(container, err);
	bool ended = container->reaped || (first < 0 && container->record.stage != RECORD_NONE);
	struct cgroup *cgroup = NULL;

	if (!container->reaped && first < 0 && err->code != ESRCH)
		return -1;
	if (container_cgroup(container, &cgroup, err) < 0) {
		if (err->code != 0)
			return -1;
		/* Nothing could ever mend damage, and the ID must not stay taken. */
		log_warning("%s", err->message);
	}
	if (ended)
		return 0;
	if (first >= 0)
		process_signal(first, SIGKILL);
	if (cgroup && cgroup_present(cgroup)) {
		/* Destroying the cgroup tries again, and has the last word. */
		if (cgroup_signal(cgroup, SIGKILL, 0, err) == 0)
			process_ends_within(first, DEATH_PATIENCE_MS);
	} else if (!process_ends_within(first, DEATH_PATIENCE_MS)) {
		return FAIL(err, "the container's process %d does not end", container->record.first.pid);
	}
	return 0;
}

static int destroy_cgroup(struct container *container, struct error *err)
{
	return container->cgroup ? cgroup_destroy(container->cgroup, err) : 0;
}

static int remove_rdt(struct container *container, struct error *err)
{
	return container->spec && !container->spec->intel_rdt ? 0 : rdt_destroy(container->dir, err);
}

static int detach_mounts(struct container *container, struct error *err)
{
	if (!container->spec || !rootfs_is_chroot(container->spec))
		return 0;

	AUTO_CLOSE int record = openat(container->dir, MOUNTS_FILE, O_RDONLY | O_CLOEXEC);
	if (record < 0)
		return errno == ENOENT ? 0 : FAIL_ERRNO(err, "open " MOUNTS_FILE);
	return mount_record_undo(record, container->spec->namespaces[NS_MOUNT].path, err);
}

static STEPS(struct container) destroy_steps[] = {
	{ "remove-cgroup", destroy_cgroup },
	{ "remove-rdt", remove_rdt },
	{ "unmount", detach_mounts },
};

int native_destroy(struct container *container, struct error *err)
{
	return STEPS_RUN(destroy_steps, container, err);
}
