/* For a container that nobody else knows of: deletes it if the sbx that runs it is killed. */
#include "runtime/base/fd.h"
#include "runtime/base/log.h"
#include "runtime/container/internal.h"

#include <signal.h>
#include <unistd.h>

__attribute__((noreturn)) static void janitor_run(const struct container *planned, int caller)
{
	struct container *container;
	struct error err;
	sigset_t all_but_alarm;

	sigfillset(&all_but_alarm);
	sigdelset(&all_but_alarm, SIGALRM);
	sigprocmask(SIG_SETMASK, &all_but_alarm, NULL);
	process_ends_within(caller, WAIT_FOREVER);
	if (container_open(&planned->runtime, planned->id, &container, &err) == 0 &&
	    container_delete(container, true, &err) < 0)
		log_warning("container %s is not deleted: %s", planned->id, err.message);
	_exit(0);
}

pid_t janitor_start(struct container *container, struct error *err)
{
	AUTO_CLOSE int caller = process_open(getpid(), err);
	pid_t pid = caller < 0 ? -1 : process_fork_helper("sbx-janitor", (int[]){ caller }, 1, err);

	if (pid == 0)
		janitor_run(container, caller);
	return pid;
}
