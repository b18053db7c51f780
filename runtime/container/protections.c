/* What is in force on a container and who gave it, kept for `sbx explain`. */
#include "runtime/container/internal.h"

static int replace(struct container *container, const char *name, struct json_writer *out, struct error *err)
{
	struct bytes text = json_writer_finish(out);

	return file_replace(container->dir, name, 0600, text.data, text.length, err);
}

static struct json_writer *written(struct arena *arena, const struct protections *protections)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	protections_write(out, NULL, protections);
	return out;
}

/* A plain runtime's create is spared the file: all is the config's, and can be worked out again. */
int protections_save(struct container *container, const struct protections *protections, struct error *err)
{
	EACH(protection, *protections)
		if (protection->origin != ORIGIN_CONFIG)
			return state_write(container, PROTECTIONS_FILE,
					   written(container->arena, protections), err);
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

int protections_note_update(struct container *container, const struct cgroup_limits *granted,
			    struct error *err)
{
	struct protections protections = { 0 };
	struct spec *spec;

	if (container_spec(container, &spec, err) < 0 ||
	    container_protections(container, &protections, err) < 0)
		return -1;
	policy_note_update(container->arena, granted, spec, &protections);

	struct json_writer *config = json_writer_new(container->arena, JSON_ONE_LINE);
	spec_write(config, spec);
	if (replace(container, CONFIG_FILE, config, err) < 0)
		return -1;
	return replace(container, PROTECTIONS_FILE, written(container->arena, &protections), err);
}
