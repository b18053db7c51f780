#include "runtime/container/job.h"

#include "runtime/base/fd.h"

#include <signal.h>
#include <sys/prctl.h>

struct job *job_begin(struct container *container)
{
	struct job *job = ARENA_NEW(container->arena, struct job);

	job->arena = container->arena;
	job->container = container;
	job->watch = watch_blank(container->arena, container->id);
	for (enum job_fd slot = 0; slot < FD_COUNT; slot++)
		job->fd[slot] = -1;
	/* If the caller ignored this signal, the kernel would throw the children's statuses away. */
	signal(SIGCHLD, SIG_DFL);
	trace_begin(job);
	return job;
}

void job_close_fds(struct job *job, enum job_fd first, enum job_fd end)
{
	for (enum job_fd slot = first; slot < end; slot++)
		close_fd(&job->fd[slot]);
}

void job_end(struct job *job)
{
	if (job->container->gone)
		process_dismiss(&job->janitor);
	if (job->net_ahead) {
		struct error unused;
		int netns = netns_ahead_finish(&job->net_ahead, &unused);

		close_fd(&netns);
	}
	job_close_fds(job, 0, FD_COUNT);
	watch_close(&job->watch);
	trace_end(job);
}

void job_enter_child(struct job *job)
{
	job->in_child = true;
	close_fd(&job->container->dir);
	close_fd(&job->container->root);
	close_fd(&job->watch.tally_fd);
	close_fd(&job->watch.report_fd);
	job_close_fds(job, 0, FD_FIRST_OF_CHILD);
}

/*
 * A process that is not dumpable cannot be traced, nor its descriptors opened through /proc. It also
 * shuts out a parent who is not root, so theirs stays open where no other process could yet see it.
 */
int job_set_dumpable(const struct job *job, struct error *err)
{
	return prctl(PR_SET_DUMPABLE, job->traceable, 0, 0, 0) < 0 ? FAIL_ERRNO(err, "set dumpable") : 0;
}
