/* The container that a command acts on. */
#pragma once

#include "runtime/cli/command.h"

#define AUTO_CONTAINER __attribute__((cleanup(release_container)))

static inline void release_container(struct container **container)
{
	if (*container)
		container_close(*container);
}

/* Opens the container that the first operand names. */
MUST_CHECK static inline int open_target(const struct call *call, struct container **container,
					 struct error *err)
{
	return container_open(&call->runtime, call->operands.at[0], container, err);
}
