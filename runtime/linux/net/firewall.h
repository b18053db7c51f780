/* The network guard as a table of nftables. It binds a whole network namespace, for as long as that lives. */
#pragma once

#include "cgroup/bpf/net_rules.h"
#include "runtime/base/error.h"

enum firewall_scope {
	FIREWALL_INBOUND,
	FIREWALL_BOTH_WAYS
};

/* target is as in netns.h. A namespace that is the caller's own is refused. */
MUST_CHECK int net_firewall_install(struct arena *arena, const struct net_rules *rules,
				    enum firewall_scope scope, int target, struct error *err);

/* The attempts that it refused, and those that found no route. Not set when there is no firewall. */
struct opt_u64 net_firewall_attempts(struct arena *arena, int netfilter, int snmp, int snmp6);
