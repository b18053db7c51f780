/* Where a mount may go. Programs trust what they find in /proc and /sys, so neither can be faked. */
#pragma once

#include "runtime/plan/mounts.h"

/*
 * real is where the destination leads. Planning passes the destination itself;
 * set-up asks again once the root's links are resolved.
 */
MUST_CHECK int mount_check_destination(const struct mount_step *step, const char *real, struct error *err);
