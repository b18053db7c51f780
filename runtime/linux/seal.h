/* Keeps the installed binary out of a container's reach, which /proc/PID/exe would otherwise give. */
#pragma once

#include "runtime/base/error.h"

/* Returns only once this process runs from a sealed copy, which may mean executing argv again. */
MUST_CHECK int seal_self(char **argv, struct error *err);
