/*
 * One rule for every resource: the config's limit, else the policy's, lowered by an annotation, under a
 * ceiling.
 */
#include "runtime/base/units.h"
#include "runtime/policy/apply/step.h"

static const struct {
	const char *key, *annotation;
	struct quantity (*format)(uint64_t value);
} resources[RESOURCES] = {
	[RESOURCE_MEMORY] = { "memory", "sbx.memory", format_size },
	[RESOURCE_CPUS] = { "cpus", "sbx.cpus", format_cpus },
	[RESOURCE_PIDS] = { "pids", "sbx.pids", format_count },
	[RESOURCE_OPEN_FILES] = { "openFiles", "sbx.open-files", format_count },
	[RESOURCE_CORE_SIZE] = { "coreSize", NULL, format_size },
};

int check_ceiling(const struct tightening *job, enum resource resource, uint64_t value)
{
	struct opt_u64 ceiling = job->policy->ceilings.of[resource];

	if (!ceiling.set || value <= ceiling.value)
		return 0;
	return policy_forbids(job,
			      arena_printf(job->arena, "ask for less, or raise the policy's \"ceilings.%s\"",
					   resources[resource].key),
			      "a %s limit of %s, above its ceiling of %s", resources[resource].key,
			      resources[resource].format(value).text,
			      resources[resource].format(ceiling.value).text);
}

static struct opt_u64 policy_default(const struct policy *policy, enum resource resource)
{
	struct opt_u64 limit = policy->limits.of[resource], ceiling = policy->ceilings.of[resource];

	return limit.set && (!ceiling.set || limit.value < ceiling.value) ? limit : ceiling;
}

struct protection limit_protection(struct arena *arena, enum resource resource, struct opt_u64 limit,
				   enum origin origin)
{
	const char *value =
		limit.set ? arena_strdup(arena, resources[resource].format(limit.value).text) : "unlimited";

	return (struct protection){ resources[resource].key, value, origin };
}

int choose_limit(const struct tightening *job, enum resource resource, struct opt_u64 *limit, uint64_t most)
{
	struct opt_u64 asked = job->asked.of[resource], fallback = policy_default(job->policy, resource);
	const char *annotation = resources[resource].annotation;
	enum origin origin = policy_if(!limit->set && fallback.set);

	if (asked.set && (!limit->set || asked.value < limit->value)) {
		if (!limit->set && fallback.set && asked.value > fallback.value &&
		    !strings_contain(&job->policy->open_annotations, annotation))
			return policy_forbids(job,
					      "ask for less, or list it in a policy's \"openAnnotations\"",
					      "the annotation %s to loosen %s to %s", annotation,
					      resources[resource].format(fallback.value).text,
					      resources[resource].format(asked.value).text);
		*limit = asked;
		origin = ORIGIN_ANNOTATION;
	} else if (!limit->set) {
		*limit = fallback;
	}
	if (limit->set && limit->value > most) {
		limit->value = most;
		origin = ORIGIN_CONFIG;
	}
	protections_put(job->arena, &job->confinement->protections,
			limit_protection(job->arena, resource, *limit, origin));
	return limit->set ? check_ceiling(job, resource, limit->value) : 0;
}

bool resource_is_governed(const struct tightening *job, enum resource resource)
{
	return policy_default(job->policy, resource).set || job->asked.of[resource].set;
}

int check_new_limit(const struct tightening *job, enum resource resource, struct opt_u64 limit)
{
	struct opt_u64 asked = job->asked.of[resource];

	if (!limit.set && resource_is_governed(job, resource))
		return policy_forbids(job, "give a number instead", "lifting the %s limit",
				      resources[resource].key);
	if (limit.set && asked.set && limit.value > asked.value)
		return policy_forbids(job, "ask for less", "a %s limit above the %s of the annotation %s",
				      resources[resource].key, resources[resource].format(asked.value).text,
				      resources[resource].annotation);
	return limit.set ? check_ceiling(job, resource, limit.value) : 0;
}
