/* What create puts in the state directory. */
#include "runtime/container/job.h"
#include "runtime/container/notify.h"
#include "runtime/linux/rootfs.h"
#include "runtime/watch/store.h"

#include <fcntl.h>
#include <sys/stat.h>

static int make_fifo(struct job *job, const char *name, enum job_fd slot, struct error *err)
{
	int dir = job->container->dir;

	/* Open both ways, so that neither opening it nor a writer that comes and goes disturbs the child. */
	if (mkfifoat(dir, name, 0600) < 0 || (job->fd[slot] = openat(dir, name, O_RDWR | O_CLOEXEC)) < 0)
		return FAIL_ERRNO(err, "make %s", name);
	return 0;
}

int step_claim(struct job *job, struct error *err)
{
	struct container *container = job->container;

	if (state_claim(container, err) < 0)
		return -1;
	if (!job->create.starts_now && (make_fifo(job, START_FIFO, FD_START_FIFO, err) < 0 ||
					make_fifo(job, REPORT_FIFO, FD_REPORT_FIFO, err) < 0))
		return -1;
	if (rootfs_is_chroot(job->spec) &&
	    (job->fd[FD_MOUNT_RECORD] =
		     openat(container->dir, MOUNTS_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0)
		return FAIL_ERRNO(err, "make " MOUNTS_FILE);
	return notify_prepare(job, err);
}

int step_save_documents(struct job *job, struct error *err)
{
	struct container *container = job->container;
	struct json_writer *config = json_writer_new(job->arena, JSON_ONE_LINE);

	spec_write(config, job->spec);
	if (state_write(container, CONFIG_FILE, config, err) < 0)
		return -1;
	/* From here on, a teardown runs the poststop hooks. */
	container->spec = job->spec;

	struct json_writer *policy = json_writer_new(job->arena, JSON_ONE_LINE);
	policy_write(policy, container->policy);
	if (state_write(container, POLICY_FILE, policy, err) < 0)
		return -1;
	protections_mark_unenforced(job->arena, &job->confinement.protections,
				    cgroup_unenforced(job->watch.cgroup));
	return protections_save(container, &job->confinement.protections, err);
}

int step_save_record(struct job *job, struct error *err)
{
	struct record *record = &job->container->record;

	if (boot_id_read(job->arena, &record->boot_id, err) < 0 ||
	    process_identify(job->child, &record->first, err) < 0)
		return -1;
	record->workload = record->first;
	if (record->stores_report) {
		job->watch.store = runtime_report_store(job->arena);
		store_forget(job->arena, job->watch.store, job->container->id);
	}
	return record_write_partial(job->container, err);
}

int step_complete_record(struct job *job, struct error *err)
{
	struct container *container = job->container;

	if (job->workload != job->child &&
	    (process_identify(job->workload, &container->record.workload, err) < 0 ||
	     record_write_partial(container, err) < 0))
		return -1;
	return record_complete(container, err);
}
