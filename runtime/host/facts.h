/* Looks up, on this host, what a policy and a config name. */
#pragma once

#include "runtime/policy/policy.h"

MUST_CHECK int host_facts_gather(struct arena *arena, const struct policy *policy, const struct spec *spec,
				 const char *bundle, struct host_facts **facts, struct error *err);
