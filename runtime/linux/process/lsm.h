/* Whether the host can apply AppArmor profiles and SELinux labels. */
#pragma once

#include <stdbool.h>

bool apparmor_enabled(void);
bool selinux_enabled(void);
