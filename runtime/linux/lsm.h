/* AppArmor profiles and SELinux labels. */
#pragma once

#include "runtime/spec/spec.h"

/* The labels to take on. NULL for none. */
struct lsm_labels {
	const char *apparmor, *selinux;
};

bool apparmor_enabled(void);
bool selinux_enabled(void);

/* On the host. A label for a module that is not enabled is an error. */
MUST_CHECK int lsm_choose(const struct process_spec *process, struct lsm_labels *labels, struct error *err);

/* The labels take effect at the next execve, of this process or of one that it forks. */
MUST_CHECK int lsm_label_next_exec(struct arena *arena, int procfs, const struct lsm_labels *labels,
				   struct error *err);
