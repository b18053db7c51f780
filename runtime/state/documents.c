/* What create records about a container besides state.json, and how later commands get it back. */
#include "runtime/host/facts.h"
#include "runtime/state/container.h"

static struct json_writer *config_written(struct arena *arena, const struct spec *spec)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	spec_write(out, spec);
	return out;
}

static struct json_writer *protections_written(struct arena *arena, const struct protections *protections)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	protections_write(out, NULL, protections);
	return out;
}

int documents_save(struct container *container, const struct spec *spec,
		   const struct protections *protections, struct error *err)
{
	struct arena *arena = container->arena;
	struct json *large;

	if (state_write(container, CONFIG_FILE, config_written(arena, spec), &large, err) < 0)
		return -1;
	if (large && spec_read(arena, large, &(struct spec){ 0 }, err) < 0)
		return FAIL_WITHIN(err, "with what the policy adds, " CONFIG_FILE " would pass a limit");
	container->has_config = true;

	struct json_writer *policy = json_writer_new(arena, JSON_ONE_LINE);
	policy_write(policy, container->policy);
	if (state_write(container, POLICY_FILE, policy, NULL, err) < 0)
		return -1;
	/*
	 * A plain runtime's create is spared the last file: all is the config's, and can be worked out again.
	 */
	EACH(protection, *protections)
		if (protection->origin != ORIGIN_CONFIG)
			return state_write(container, PROTECTIONS_FILE,
					   protections_written(arena, protections), NULL, err);
	return 0;
}

static int replace(struct container *container, const char *name, struct json_writer *out, struct error *err)
{
	struct bytes text = json_writer_finish(out);

	return file_replace(container->dir, name, 0600, text.data, text.length, err);
}

int documents_note_update(struct container *container, const struct cgroup_limits *granted, struct error *err)
{
	struct protections protections = { 0 };
	struct spec *spec;

	if (container_spec(container, &spec, err) < 0 ||
	    container_protections(container, &protections, err) < 0)
		return -1;
	policy_note_update(container->arena, granted, spec, &protections);
	if (replace(container, CONFIG_FILE, config_written(container->arena, spec), err) < 0)
		return -1;
	return replace(container, PROTECTIONS_FILE, protections_written(container->arena, &protections), err);
}

int container_spec(struct container *container, struct spec **spec, struct error *err)
{
	if (!container->spec) {
		struct spec *loaded = ARENA_NEW(container->arena, struct spec);

		if (spec_load(container->arena, container->dir, CONFIG_FILE, loaded, err) < 0)
			return FAIL_WITHIN(err, "the state of %s", container->id);
		container->spec = loaded;
		container->has_config = true;
	}
	*spec = container->spec;
	return 0;
}

int container_policy(struct container *container, struct policy **policy, struct error *err)
{
	struct json *root;

	if (!container->policy && (json_load(container->arena, container->dir, POLICY_FILE, &root, err) < 0 ||
				   policy_read(container->arena, root, &container->policy, err) < 0))
		return FAIL_WITHIN(err, "the state of %s", container->id);
	*policy = container->policy;
	return 0;
}

int container_cgroup(struct container *container, struct cgroup **cgroup, struct error *err)
{
	if (!container->cgroup &&
	    cgroup_recall(container->arena, container->dir, &container->cgroup, err) < 0)
		return FAIL_WITHIN(err, "the state of %s", container->id);
	*cgroup = container->cgroup;
	return 0;
}

int container_protections(struct container *container, struct protections *protections, struct error *err)
{
	struct confinement confinement;
	struct host_facts *facts;
	struct policy *policy;
	struct json *root;
	struct spec *spec;

	if (json_load(container->arena, container->dir, PROTECTIONS_FILE, &root, err) == 0)
		return protections_read(container->arena, root, protections, err);
	if (err->code != ENOENT)
		return FAIL_WITHIN(err, "the state of %s", container->id);
	if (container_spec(container, &spec, err) < 0 || container_policy(container, &policy, err) < 0 ||
	    host_facts_gather(container->arena, policy, spec, container->record.bundle, &facts, err) < 0 ||
	    policy_apply(container->arena, policy, facts, spec, &confinement, err) < 0)
		return -1;
	*protections = confinement.protections;
	return 0;
}
