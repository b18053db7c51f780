/* What a policy decides for one container that a config.json cannot carry. */
#pragma once

#include "cgroup/bpf/net_rules.h"
#include "runtime/base/bounds.h"
#include "runtime/policy/protections.h"
#include "seccomp/profile.h"

struct confinement {
	const char *policy; /* its name, for reports */
	bool sandboxed;     /* anything but a plain OCI runtime */
	bool init;
	bool landlock;
	bool holds_pod; /* a pause container: the namespaces that it joins were made for its pod */
	struct seccomp_allowlist syscalls;
	struct net_rules network;
	struct bounds bounds, exec_bounds;
	const char *audit_log, *workspace;
	struct protections protections;
};

/* Lowers the bounds of the container, or of an exec, to those of the command line. */
void confinement_obey_flags(struct arena *arena, struct confinement *confinement, const struct bounds *flags,
			    bool is_exec);
