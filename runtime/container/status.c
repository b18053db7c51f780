/* What can be learnt about a container. Its status is never stored: it is read off the kernel each time. */
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/container/internal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const status_names[] = {
	[STATUS_CREATING] = "creating", [STATUS_CREATED] = "created", [STATUS_RUNNING] = "running",
	[STATUS_PAUSED] = "paused",     [STATUS_STOPPED] = "stopped",
};

const char *status_name(enum status status)
{
	return status_names[status];
}

static int fail_as_stopped(struct error *err)
{
	error_set(err, 0, "container not running");
	err->code = ESRCH;
	return -1;
}

int container_first_pidfd(struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	const char *boot_id;

	if (container->pidfd < 0 && record->stage != RECORD_NONE) {
		if (boot_id_read(container->arena, &boot_id, err) < 0)
			return -1;
		if (text_equal(boot_id, record->boot_id) &&
		    (container->pidfd = process_reopen(&record->first, err)) < 0 && err->code != ESRCH)
			return -1;
	}
	return process_ends_within(container->pidfd, 0) ? fail_as_stopped(err) : container->pidfd;
}

int container_open_member(struct container *container, pid_t *pid, struct error *err)
{
	/* The init is not dumpable, which shuts out all but root. The workload could have moved. */
	const struct identity *member =
		geteuid() == 0 ? &container->record.first : &container->record.workload;

	if (container_first_pidfd(container, err) < 0)
		return -1;

	int pidfd = process_reopen(member, err);
	*pid = member->pid;
	return pidfd < 0 && err->code == ESRCH ? fail_as_stopped(err) : pidfd;
}

int container_pidfd(struct container *container, struct error *err)
{
	pid_t pid;

	if (container->member < 0)
		container->member = container_open_member(container, &pid, err);
	return container->member;
}

int container_open_root(struct container *container, struct error *err)
{
	pid_t pid;
	AUTO_CLOSE int pidfd = container_open_member(container, &pid, err);
	AUTO_CLOSE int root = pidfd < 0 ? -1 : process_open_entry(pid, "root", O_PATH | O_DIRECTORY, err);

	/* Still alive, so the number was still its own. */
	return root >= 0 && process_ends_within(pidfd, 0) ? fail_as_stopped(err) : take_fd(&root);
}

static bool awaits_start(const struct container *container)
{
	AUTO_CLOSE int fifo = openat(container->dir, START_FIFO, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	return fifo >= 0;
}

enum status container_status(struct container *container)
{
	struct cgroup *cgroup;
	struct error err;

	if (container->record.stage != RECORD_COMPLETE && state_locked_by_another(container))
		return STATUS_CREATING;
	/* The creator may have finished since the record was read. */
	if (container->record.stage != RECORD_COMPLETE && !container->creation &&
	    record_read(container, &err) < 0)
		return STATUS_STOPPED;
	if (container->record.stage != RECORD_COMPLETE || container_first_pidfd(container, &err) < 0)
		return STATUS_STOPPED;
	if (container_cgroup(container, &cgroup, &err) == 0 && cgroup_frozen(cgroup))
		return STATUS_PAUSED;
	return awaits_start(container) ? STATUS_CREATED : STATUS_RUNNING;
}

void container_describe(struct container *container, struct container_info *info)
{
	enum status status = container_status(container);
	const struct record *record = &container->record;
	bool recorded = record->stage != RECORD_NONE;
	struct stat directory = { 0 };

	fstat(container->dir, &directory);
	*info = (struct container_info){
		.id = container->id,
		.bundle = recorded ? record->bundle : "",
		.rootfs = recorded ? record->rootfs : "",
		.created = recorded ? record->created : "0001-01-01T00:00:00Z",
		.policy = recorded ? record->policy : "",
		.status = status,
		.pid = status == STATUS_STOPPED ? 0 : record->first.pid,
		.owner = directory.st_uid,
		.annotations = record->annotations,
	};
}

int container_spec(struct container *container, struct spec **spec, struct error *err)
{
	if (!container->spec) {
		struct spec *loaded = ARENA_NEW(container->arena, struct spec);

		if (spec_load(container->arena, container->dir, CONFIG_FILE, loaded, err) < 0)
			return FAIL_WITHIN(err, "the state of %s", container->id);
		container->spec = loaded;
	}
	*spec = container->spec;
	return 0;
}

int container_policy(struct container *container, struct policy **policy, struct error *err)
{
	struct json *root;

	if (!container->policy && (json_load(container->arena, container->dir, POLICY_FILE, &root, err) < 0 ||
				   policy_read(container->arena, root, &container->policy, err) < 0))
		return FAIL_WITHIN(err, "the state of %s", container->id);
	*policy = container->policy;
	return 0;
}

int container_cgroup(struct container *container, struct cgroup **cgroup, struct error *err)
{
	if (!container->cgroup &&
	    cgroup_recall(container->arena, container->dir, &container->cgroup, err) < 0)
		return FAIL_WITHIN(err, "the state of %s", container->id);
	*cgroup = container->cgroup;
	return 0;
}
