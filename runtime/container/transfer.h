/*
 * Copies files between the host and a live container, tmpfs mounts included. A path in the container
 * starts at its root, and its links are followed inside that root. As with cp -r, a source goes
 * into a destination that is a directory, and "DIRECTORY/." stands for what is in it.
 */
#pragma once

#include "runtime/container/container.h"
#include "runtime/linux/copy.h"

struct transfer {
	const char *host_path, *container_path;
	bool inward; /* then it writes as the workload's user, and with no more rights than that user has */
	struct copy copy;
};

/* A rootless caller ends up in the container's user namespace. */
MUST_CHECK int container_transfer(const struct runtime *runtime, struct container *container,
				  struct transfer *transfer, struct error *err);
