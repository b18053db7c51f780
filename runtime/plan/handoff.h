/* The few system calls that sbx itself makes between loading a filter and execve. */
#pragma once

#include "seccomp/filter.h"

/* Refuses a filter that would stop one of them, and names it. */
MUST_CHECK int handoff_check(const struct filter *filter, bool no_new_privileges, struct error *err);
