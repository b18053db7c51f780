#include "cgroup/hierarchy.h"
#include "cgroup/stats.h"
#include "runtime/base/fd.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* v1 signals an eventfd that is registered against the file. */
static int v1_open(struct cgroup *cgroup, int dir, struct error *err)
{
	AUTO_CLOSE int control = openat(dir, "memory.oom_control", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (control < 0 || event < 0)
		return FAIL_ERRNO(err, "watch memory.oom_control");
	if (file_put(dir, "cgroup.event_control", arena_printf(cgroup->arena, "%d %d", event, control), err) <
	    0)
		return -1;
	return take_fd(&event);
}

/* v1 signals the removal of the cgroup in the same way. */
static bool v1_fired(struct cgroup *cgroup, const struct oom_watch *watch)
{
	struct cgroup_text control;
	eventfd_t count;

	return eventfd_read(watch->event.fd, &count) == 0 &&
	       cgroup_read(cgroup_dir(cgroup, CONTROLLER_MEMORY), "memory.oom_control", &control);
}

/* Reading the file arms it again. */
static bool v2_fired(struct oom_watch *watch)
{
	uint64_t before = watch->kills;
	char text[512] = "";

	if (pread(watch->event.fd, text, sizeof(text) - 1, 0) < 0)
		close_fd(&watch->event.fd);
	else
		watch->kills = cgroup_text_number(text, "oom_kill").value;
	return watch->kills > before;
}

int oom_watch_open(struct cgroup *cgroup, struct oom_watch *watch, struct error *err)
{
	int dir = cgroup_dir(cgroup, CONTROLLER_MEMORY);

	*watch = (struct oom_watch){ .event = { .fd = -1 } };
	if (dir < 0)
		return 0;
	if (cgroup->version == CGROUP_V1) {
		watch->event = (struct pollfd){ .fd = v1_open(cgroup, dir, err), .events = POLLIN };
		return watch->event.fd < 0 ? -1 : 0;
	}
	watch->event = (struct pollfd){ .fd = openat(dir, "memory.events", O_RDONLY | O_CLOEXEC),
					.events = POLLPRI };
	if (watch->event.fd < 0)
		return errno == ENOENT ? 0 : FAIL_ERRNO(err, "watch memory.events");
	v2_fired(watch);
	return 0;
}

bool oom_watch_fired(struct cgroup *cgroup, struct oom_watch *watch)
{
	return cgroup->version == CGROUP_V1 ? v1_fired(cgroup, watch) : v2_fired(watch);
}
