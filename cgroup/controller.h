/* The kernel's controllers, as bits, so that a set of them is a mask. */
#pragma once

#include "runtime/base/macros.h"

enum controller {
	CONTROLLER_NONE = 0, /* the files that every v2 cgroup has */
	CONTROLLER_CPU = 1 << 0,
	CONTROLLER_CPUACCT = 1 << 1,
	CONTROLLER_CPUSET = 1 << 2,
	CONTROLLER_MEMORY = 1 << 3,
	CONTROLLER_PIDS = 1 << 4,
	CONTROLLER_IO = 1 << 5,
	CONTROLLER_HUGETLB = 1 << 6,
	CONTROLLER_RDMA = 1 << 7,
	CONTROLLER_MISC = 1 << 8,
	CONTROLLER_DMEM = 1 << 9,
	CONTROLLER_DEVICES = 1 << 10,
	CONTROLLER_FREEZER = 1 << 11,
	CONTROLLER_NET_CLS = 1 << 12,
	CONTROLLER_NET_PRIO = 1 << 13,
};

enum cgroup_version {
	CGROUP_V1,
	CGROUP_V2
};

const char *controller_name(enum controller controller, enum cgroup_version version);

/* Names that are separated by commas or white space. Unknown ones are left out. */
unsigned controllers_parse(const char *names);
