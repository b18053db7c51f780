#include "cgroup/controller.h"

#include <string.h>

#define SEPARATORS ", \n"

/* Where a controller has two names, that of v2 comes first. */
static const struct {
	const char *name;
	enum controller controller;
} known[] = {
	{ "cpu", CONTROLLER_CPU },           { "cpuacct", CONTROLLER_CPUACCT },
	{ "cpuset", CONTROLLER_CPUSET },     { "memory", CONTROLLER_MEMORY },
	{ "pids", CONTROLLER_PIDS },         { "io", CONTROLLER_IO },
	{ "blkio", CONTROLLER_IO },          { "hugetlb", CONTROLLER_HUGETLB },
	{ "rdma", CONTROLLER_RDMA },         { "misc", CONTROLLER_MISC },
	{ "dmem", CONTROLLER_DMEM },         { "devices", CONTROLLER_DEVICES },
	{ "freezer", CONTROLLER_FREEZER },   { "net_cls", CONTROLLER_NET_CLS },
	{ "net_prio", CONTROLLER_NET_PRIO },
};

const char *controller_name(enum controller controller, enum cgroup_version version)
{
	const char *name = NULL;

	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (known[i].controller == controller && (!name || version == CGROUP_V1))
			name = known[i].name;
	return name ? name : "cgroup";
}

unsigned controllers_parse(const char *names)
{
	unsigned found = 0;

	while (*names) {
		size_t length = strcspn(names, SEPARATORS);

		for (size_t i = 0; i < ARRAY_LEN(known); i++)
			if (strncmp(names, known[i].name, length) == 0 && known[i].name[length] == '\0')
				found |= known[i].controller;
		names += length + strspn(names + length, SEPARATORS);
	}
	return found;
}
