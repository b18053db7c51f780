/*
 * A container's network: its interfaces, and the guard that closes it.
 * target names its network namespace, as in netns.h: by a descriptor of that, or by a pidfd.
 */
#pragma once

#include "cgroup/net_rules.h"
#include "runtime/spec/spec.h"

/* In a new network namespace; a target of -1 is the caller's own. */
MUST_CHECK int net_loopback_up(int target, struct error *err);

/* Parent: moves linux.netDevices into the container. */
MUST_CHECK int net_devices_move(struct arena *arena, const struct spec *spec, int target, struct error *err);

/*
 * Parent, while the child sets up: guards the cgroup with eBPF. cgroup_fd may be -1.
 * Sets *guarded when nothing more is needed; otherwise net_guard_namespace must follow.
 */
MUST_CHECK int net_guard_cgroup(struct arena *arena, const struct net_rules *rules, int cgroup_fd,
				bool *guarded, struct error *err);

/* Parent, once the child is in its network namespace and before any hook: guards that with nftables. */
MUST_CHECK int net_guard_namespace(struct arena *arena, const struct net_rules *rules,
				   const struct spec *spec, int target, struct error *err);

/*
 * eBPF binds the container's sockets, but the kernel answers a ping or a closed port without one.
 * This stops that, and closes the whole namespace to all that the rules keep out.
 */
void net_guard_silence(struct arena *arena, const struct net_rules *rules, int target);

struct net_denial {
	const char *destination; /* such as "192.0.2.1:443" */
	const char *protocol;
	uint64_t count;
};

/* Every attempt is counted. The list covers only the earliest, and a fixed number of destinations. */
struct net_denials {
	struct opt_u64 attempts;
	bool has_destinations;
	VEC(struct net_denial) destinations;
};

/* What the guard has refused so far. netns is the container's network namespace; either may be -1. */
void net_guard_denials(struct arena *arena, int cgroup_fd, int netns, struct net_denials *denials);
