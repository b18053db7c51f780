#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/cli/command.h"
#include "runtime/engine/config_file.h"
#include "runtime/engine/engine.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Where CRI-O's own packages put conmon, which is not where it looks by default. */
static const char *const conmon_paths[] = { "/usr/libexec/crio/conmon", "/usr/bin/crio-conmon" };

struct settings {
	const char *config, *bindir;
	bool dry_run, remove;
};

static const struct flag flags[] = {
	{ "config", 0, "FILE", "edit this file instead of the engine's usual one",
	  INTO_WITH(struct settings, config, flag_not_empty) },
	{ "bindir", 0, "DIR", "where the engine will find the programs (default: beside this one)",
	  INTO_WITH(struct settings, bindir, flag_not_empty) },
	{ "dry-run", 0, NULL, "print the file as it would be, and change nothing",
	  INTO(struct settings, dry_run) },
	{ "remove", 0, NULL, "take the runtimes out again", INTO(struct settings, remove) },
	{ 0 },
};

static int find_programs(const struct settings *settings, struct engine_edit *edit, struct error *err)
{
	char self[PATH_MAX];

	for (size_t i = 0; i < ARRAY_LEN(conmon_paths) && !edit->conmon; i++)
		if (access(conmon_paths[i], X_OK) == 0)
			edit->conmon = conmon_paths[i];
	if (settings->bindir) {
		edit->bindir = path_clean(edit->arena, settings->bindir);
		return settings->bindir[0] == '/' ? 0 : FAIL(err, "--bindir: must be an absolute path");
	}
	if (!realpath("/proc/self/exe", self))
		return FAIL_ERRNO(err, "find this program through /proc/self/exe");
	edit->bindir = arena_strdup(edit->arena, dirname(self));
	for (const char *const *name = engine_runtimes; !settings->remove && *name; name++)
		if (access(path_from(edit->arena, edit->bindir, *name), X_OK) < 0)
			return FAIL_ERRNO(err, "sbx is not fully installed: %s/%s", edit->bindir, *name);
	return 0;
}

static int refuse(const struct engine_edit *edit, const char *path, struct error *err)
{
	if (edit->snippet)
		fprintf(stderr, "Merge this into %s by hand:\n\n%s\n", path, edit->snippet);
	return FAIL_WITHIN(err, "%s is left as it was", path);
}

static int save(const struct engine_edit *edit, const struct config_file *file, struct error *err)
{
	const char *backup = NULL;

	if ((file->exists && !edit->only_ours && config_file_back_up(edit->arena, file, &backup, err) < 0) ||
	    config_file_write(edit->arena, file, edit->after, err) < 0)
		return err->code == EACCES && geteuid() != 0 ? FAIL_WITHIN(err, "this needs root") : -1;
	printf("%s sbx, sbx-networked and sbx-oci %s %s.\n", edit->remove ? "Removed" : "Added",
	       edit->remove ? "from" : "to", file->path);
	if (backup)
		printf("The file as it was is %s.\n", backup);
	return 0;
}

static void print_next_steps(const struct engine *engine, const struct engine_edit *edit)
{
	if (edit->note)
		puts(edit->note);
	if (engine->reload && (edit->after || !edit->remove))
		printf("Make %s read it:\n  %s\n", engine->name, engine->reload);
	if (!edit->remove)
		printf("Try it:\n  %s\n", engine->trial);
}

static int run_register(const struct call *call, struct error *err)
{
	const struct settings *settings = call->settings;
	struct engine_edit edit = { .arena = call->arena, .remove = settings->remove };
	const struct engine *engine;
	struct config_file file;

	if (engine_find(call->operands.at[0], &engine, err) < 0 || find_programs(settings, &edit, err) < 0)
		return -1;

	const char *path = settings->config ? settings->config : engine_config_path(call->arena, engine);
	if (config_file_read(call->arena, path, &file, err) < 0)
		return -1;
	edit.before = file.text;
	if (engine->edit(&edit, err) < 0)
		return refuse(&edit, path, err);

	if (settings->dry_run) {
		fprintf(stderr, "sbx: %s would %s\n", path, edit.after ? "become:" : "stay as it is:");
		fputs(edit.after ? edit.after : edit.before.data, stdout);
		return 0;
	}
	if (!edit.after)
		printf("%s %s sbx, sbx-networked and sbx-oci.\n", path,
		       edit.remove ? "has none of" : "already has");
	else if (save(&edit, &file, err) < 0)
		return -1;
	print_next_steps(engine, &edit);
	return 0;
}

const struct command register_command = {
	.name = "register",
	.operands = "docker|containerd|crio|podman",
	.summary = "add the runtimes sbx, sbx-networked and sbx-oci to an engine",
	.details = "Every other setting is kept, and so is a copy of the file. It is harmless to repeat.\n"
		   "The engine is not restarted: sbx prints the command for that.\n",
	.examples = "sbx register docker\n"
		    "sbx register --dry-run containerd\n"
		    "sbx register --remove podman\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_register,
};
