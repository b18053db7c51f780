/* containerd: a handler for each runtime, in the section of the plugin that serves Kubernetes. */
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/tools/register/block.h"

#define SHIM "runtime_type = \"io.containerd.runc.v2\"\n"

static const struct layout {
	const char *version;
	const char *plugin;
	bool forgets_runc; /* naming any runtime drops the built-in one, and the plugin then fails to load */
} layouts[] = {
	{ "2", "io.containerd.grpc.v1.cri", true },
	{ "3", "io.containerd.cri.v1.runtime", false },
};

static const char *path_of(struct arena *arena, const struct layout *layout, const char *key)
{
	return arena_printf(arena, "/plugins/%s/containerd/%s", layout->plugin, key);
}

/* The runtime that pods get by default, or would get without ours. */
static const char *default_runtime(struct arena *arena, const struct layout *layout, const struct toml *toml)
{
	const char *name = toml_value(toml, path_of(arena, layout, "default_runtime_name"));

	return name && !engine_runtime_is_ours(name) ? name : "runc";
}

static bool relies_on_built_in_runc(struct arena *arena, const struct layout *layout, const struct toml *toml)
{
	const char *runc = path_of(arena, layout, "runtimes/runc");

	EACH(entry, *toml)
		if (path_within(entry->path, runc))
			return false;
	return text_equal(default_runtime(arena, layout, toml), "runc");
}

/* The kubelet has one cgroup driver, so ours is that of the default runtime. */
static bool uses_systemd(struct arena *arena, const struct layout *layout, const struct toml *toml)
{
	const char *key = arena_printf(arena, "runtimes/%s/options/SystemdCgroup",
				       default_runtime(arena, layout, toml));

	return text_equal(toml_value(toml, path_of(arena, layout, key)), "true");
}

static const char *tables_for(const struct engine_edit *edit, const struct layout *layout,
			      const struct toml *others)
{
	struct arena *arena = edit->arena;
	const char *parent = arena_printf(arena, "plugins.\"%s\".containerd.runtimes", layout->plugin);
	const char *tables = "";

	if (layout->forgets_runc && relies_on_built_in_runc(arena, layout, others))
		tables = arena_printf(arena, "[%s.runc]\n" SHIM, parent);
	for (const char *const *name = engine_runtimes; *name; name++)
		tables = arena_printf(arena,
				      "%s[%s.%s]\n" SHIM "pod_annotations = [\"sbx.*\"]\n"
				      "[%s.%s.options]\n"
				      "BinaryName = %s\n"
				      "SystemdCgroup = %s\n",
				      tables, parent, *name, parent, *name,
				      toml_quote(arena, path_from(arena, edit->bindir, *name)),
				      uses_systemd(arena, layout, others) ? "true" : "false");
	return tables;
}

static const struct layout *layout_of(const char *version)
{
	for (size_t i = 0; i < ARRAY_LEN(layouts); i++)
		if (text_equal(version, layouts[i].version))
			return &layouts[i];
	return NULL;
}

int containerd_edit(struct engine_edit *edit, struct error *err)
{
	struct block block;

	if (block_find(edit, &block, err) < 0)
		return -1;

	const char *version = toml_value(&block.others, "/version");
	const struct layout *layout = layout_of(version);
	if (block.others.len == 0) {
		/* Both containerd 1 and 2 read this version. */
		layout = &layouts[0];
		block.head = arena_printf(edit->arena, "%sversion = %s\n", block.head, layout->version);
	}
	if (!layout && !edit->remove) {
		edit->snippet =
			tables_for(edit, &layouts[version && strcmp(version, "3") > 0], &block.others);
		return FAIL(err, "sbx edits versions 2 and 3 of this file, and it is version %.20s",
			    version ? version : "1 (it has no \"version\" key)");
	}
	layout = layout ? layout : &layouts[0];
	if (!edit->remove && toml_value(&block.others, "/imports"))
		edit->note = "This file imports others, which can replace what sbx adds. "
			     "Check with: containerd config dump";
	return block_replace(edit, &block, tables_for(edit, layout, &block.others),
			     path_of(edit->arena, layout, "default_runtime_name"), err);
}
