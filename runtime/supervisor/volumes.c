/*
 * Sees a tmpfs fill, although the kernel keeps no count of that. The supervisor looks while the run uses the
 * processor, and no later than the emptiest could fill. Once the run idles, a change in a top directory wakes
 * it.
 */
#include "runtime/supervisor/run.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/vfs.h>

/* The fastest that a program is thought to write, and to make files. */
#define BYTES_PER_NS 4
#define NS_PER_FILE 1000
#define SHORTEST_PAUSE_NS (NS_PER_MS / 2)
#define LONGEST_PAUSE_NS (100 * NS_PER_MS)

/* How soon it could be full: 0 if it is, and NEVER if it has no bound. */
static uint64_t time_to_fill(int fd)
{
	struct statfs space;

	if (fstatfs(fd, &space) < 0 || space.f_type != TMPFS_MAGIC)
		return NEVER;
	return MIN(space.f_blocks > 0 ? space.f_bavail * (uint64_t)space.f_bsize / BYTES_PER_NS : NEVER,
		   space.f_files > 0 ? space.f_ffree * NS_PER_FILE : NEVER);
}

void volumes_look(struct run *run, uint64_t now)
{
	const int *volumes = &run->charge.fd[CHARGE_VOLUMES];
	bool goes_on = run->phase < PHASE_SWEEPING;
	uint64_t cpu_ns = goes_on && run->container && run->rests_until_ns > 0
				  ? backend_of(run->container)->cpu_ns(&run->charge.task).value
				  : 0;
	/* Before the start there is nothing to tell idleness by. */
	bool idles = run->rests_until_ns > 0 && cpu_ns == run->cpu_at_last_look_ns;
	uint64_t pause = NEVER;

	for (size_t i = 0; i < MAX_VOLUMES && volumes[i] >= 0; i++) {
		if (run->full_volumes >> i & 1)
			continue;
		if (goes_on && idles)
			fcntl(volumes[i], F_NOTIFY, DN_MODIFY | DN_CREATE);

		uint64_t soonest = time_to_fill(volumes[i]);
		run->full_volumes |= (uint32_t)(soonest == 0) << i;
		pause = soonest == 0 ? pause : MIN(pause, soonest);
	}
	run->cpu_at_last_look_ns = cpu_ns;
	run->rests_until_ns = now + MAX(MIN(pause, LONGEST_PAUSE_NS), SHORTEST_PAUSE_NS);
	run->next_look_ns = idles || pause == NEVER ? NEVER : run->rests_until_ns;
}
