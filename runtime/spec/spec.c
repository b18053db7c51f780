/* A whole config: its top-level fields, mounts and hooks, and the ways in and out. */
#include "runtime/base/text.h"
#include "runtime/spec/mount_options.h"
#include "runtime/spec/shapes.h"

#include <ctype.h>
#include <limits.h>

#define MAX_MOUNTS 16384
#define MAX_OPTIONS_OF_ALL_MOUNTS 262144

static int check_version(void *value, struct place at)
{
	const char *version = *(const char **)value;
	const char *minor = text_after(version, "1.");

	if (!minor || !isdigit((unsigned char)minor[0]))
		return REFUSE(at, "expected a version 1.x of the specification, got \"%.40s\"", version);
	return 0;
}

static const struct field root_fields[] = {
	FIELD("path", struct spec, root_path, text_shape, REQUIRED),
	FIELD("readonly", struct spec, root_readonly, bool_shape),
};

static const struct field mount_fields[] = {
	FIELD("destination", struct mount_spec, destination, text_shape, REQUIRED),
	FIELD("type", struct mount_spec, type, text_shape),
	FIELD("source", struct mount_spec, source, text_shape),
	FIELD("options", struct mount_spec, options, A(LIST(long_text_shape, MAX_MOUNT_OPTIONS))),
	FIELD("uidMappings", struct mount_spec, uid_maps, id_maps_shape),
	FIELD("gidMappings", struct mount_spec, gid_maps, id_maps_shape),
};

static const struct field hook_fields[] = {
	FIELD("path", struct hook_spec, path, absolute_path_shape, REQUIRED),
	FIELD("args", struct hook_spec, args, arguments_shape),
	FIELD("env", struct hook_spec, env, environment_shape),
	FIELD("timeout", struct hook_spec, timeout,
	      A(OPTIONAL(struct opt_u32, A(SIGNED(int32_t, 1, INT32_MAX))))),
};

static const struct shape hook_list_shape = LIST(A(OBJECT(struct hook_spec, hook_fields)), MAX_ENTRIES);

#define STAGE(key, stage) [stage] = FIELD(key, struct spec, hooks[stage], hook_list_shape)

static const struct field stage_fields[HOOK_STAGES] = {
	STAGE("prestart", HOOK_PRESTART),
	STAGE("createRuntime", HOOK_CREATE_RUNTIME),
	STAGE("createContainer", HOOK_CREATE_CONTAINER),
	STAGE("startContainer", HOOK_START_CONTAINER),
	STAGE("poststart", HOOK_POSTSTART),
	STAGE("poststop", HOOK_POSTSTOP),
};

const char *hook_stage_name(enum hook_stage stage)
{
	return stage_fields[stage].key;
}

static const struct shape host_name_shape = TEXT(HOST_NAME_MAX);
static const struct shape mount_shape = OBJECT(struct mount_spec, mount_fields);

static const struct field config_fields[] = {
	FIELD("ociVersion", struct spec, version, A(TEXT(MAX_TEXT, .check = check_version)), REQUIRED),
	FIELD("process", struct spec, process, A(POINTER(process_shape))),
	SECTION("root", A(OBJECT(struct spec, root_fields)), REQUIRED),
	FIELD("hostname", struct spec, hostname, host_name_shape),
	FIELD("domainname", struct spec, domainname, host_name_shape),
	FIELD("mounts", struct spec, mounts, A(LIST(mount_shape, MAX_MOUNTS))),
	SECTION("hooks", A(OBJECT(struct spec, stage_fields))),
	FIELD("annotations", struct spec, annotations, A(MAP(A(PAIR(A(TEXT(MAX_ANNOTATION))))))),
	SECTION("linux", linux_shape),
};

static int check_mount(const struct spec *spec, const struct mount_spec *mount, size_t *options_so_far,
		       struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct mount_options options;

	if (mount_options_parse(&scratch, mount, &options, err) < 0)
		return -1;
	*options_so_far += options.count;
	if (*options_so_far > MAX_OPTIONS_OF_ALL_MOUNTS)
		return FAIL(err, "the mounts have more than %d options in all", MAX_OPTIONS_OF_ALL_MOUNTS);
	if (options.idmap && mount->uid_maps.len == 0 && !spec->namespaces[NS_USER].present)
		return FAIL(err, "an ID-mapped mount needs mappings of its own or a user namespace");
	return 0;
}

static int check_config(void *value, struct place at)
{
	const struct spec *spec = value;
	size_t options = 0;

	EACH(mount, spec->mounts)
		if (check_mount(spec, mount, &options, at.err) < 0)
			return FAIL_WITHIN(at.err, "mounts[%td]", mount - spec->mounts.at);
	return check_namespace_needs(spec, at) < 0 ? -1 : check_sysctl_namespaces(spec, at);
}

static const struct shape config_shape = OBJECT(struct spec, config_fields, .check = check_config);

static int read_document(const struct shape *shape, struct place root, void *value)
{
	memset(value, 0, shape->size);
	return shape_read(shape, root, value);
}

int spec_read(struct arena *arena, const struct json *root, struct spec *spec, struct error *err)
{
	return read_document(&config_shape, (struct place){ arena, root, err }, spec);
}

int process_read(struct arena *arena, const struct json *root, struct process_spec *process,
		 struct error *err)
{
	return read_document(&process_shape, (struct place){ arena, root, err }, process);
}

int limits_read(struct arena *arena, const struct json *root, struct cgroup_limits *limits, struct error *err)
{
	return read_document(&resources_shape, (struct place){ arena, root, err }, limits);
}

int spec_load(struct arena *arena, int dir, const char *path, struct spec *spec, struct error *err)
{
	struct json *root;

	if (json_load(arena, dir, path, &root, err) < 0)
		return -1;
	return spec_read(arena, root, spec, err) < 0 ? FAIL_WITHIN(err, "%s", path) : 0;
}

void spec_write(struct json_writer *out, const struct spec *spec)
{
	shape_write(&config_shape, out, NULL, spec);
}

/* Written out and read back, so that flags meet exactly the rules that a file meets. */
int process_validate(const struct process_spec *process, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct json_writer *out = json_writer_new(&scratch, JSON_ONE_LINE);
	struct process_spec copy;
	struct json *root;

	json_open_object(out, NULL);
	shape_write(&process_shape, out, "process", process);
	json_close_object(out);

	struct bytes text = json_writer_finish(out);
	if (json_parse(&scratch, text.data, text.length, &root, err) < 0)
		return FAIL_WITHIN(err, "process");
	return process_read(&scratch, root->first, &copy, err);
}
