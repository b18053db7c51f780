/* The few figures that a report gives. */
#include "cgroup/hierarchy.h"

#define NS_PER_MICROSECOND 1000

struct opt_u64 cgroup_cpu_ns(struct cgroup *cgroup)
{
	/* Every v2 cgroup counts its time, with or without the controller. */
	struct opt_u64 time = cgroup_number(cgroup_unified_fd(cgroup), "cpu.stat", "usage_usec");

	time.value *= NS_PER_MICROSECOND;
	return time.set ? time : cgroup_number(cgroup_dir(cgroup, CONTROLLER_CPUACCT), "cpuacct.usage", NULL);
}

void cgroup_usage(struct cgroup *cgroup, struct cgroup_usage *usage)
{
	int memory = cgroup_dir(cgroup, CONTROLLER_MEMORY), pids = cgroup_dir(cgroup, CONTROLLER_PIDS);
	bool v2 = cgroup->version == CGROUP_V2;

	*usage = (struct cgroup_usage){
		.cpu_ns = cgroup_cpu_ns(cgroup),
		.peak_memory_bytes =
			cgroup_number(memory, v2 ? "memory.peak" : "memory.max_usage_in_bytes", NULL),
		.peak_pids = cgroup_number(pids, "pids.peak", NULL),
		.oom_kills = cgroup_number(memory, v2 ? "memory.events" : "memory.oom_control", "oom_kill"),
		.refused_forks = cgroup_number(pids, "pids.events", "max"),
	};
}
