/* Which of the capabilities that a config asks for can be granted. */
#pragma once

#include "runtime/spec/spec.h"

/* Leaves out what is not available and what the kernel's rules forbid, and returns those bits. */
uint64_t capabilities_grant(const struct capability_sets *asked, uint64_t available,
			    struct capability_sets *granted);
