/* What a policy decides for one container that a config.json cannot carry. */
#pragma once

#include "cgroup/net_rules.h"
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
	const char *audit_log;
	struct protections protections;
};

/* Lowers each bound to the other's, where that is set and lower. */
void bounds_tighten(struct bounds *own, const struct bounds *other);

/* The same for the container's own bounds, recording each that a flag has lowered. */
void confinement_obey_flags(struct arena *arena, struct confinement *confinement, const struct bounds *flags);
