/* The commands state and list, which print the same record. */
#include "runtime/cli/command.h"
#include "runtime/cli/output.h"
#include "runtime/cli/shared_flags.h"

#include <pwd.h>
#include <stdio.h>

static const char *const headings[] = { "ID", "PID", "STATUS", "BUNDLE", "CREATED", "OWNER" };

struct container_info {
	const char *id, *bundle, *rootfs, *created;
	enum status status;
	pid_t pid; /* 0 once stopped */
	uid_t owner;
	struct pairs annotations;
};

static int describe(struct container *container, struct container_info *info, struct error *err)
{
	const struct record *record = &container->record;
	struct stat directory;

	*info = (struct container_info){ container->id, "", "", "0001-01-01T00:00:00Z" };
	if (container_status(container, &info->status, err) < 0)
		return -1;
	if (fstat(container->dir, &directory) < 0)
		return FAIL_ERRNO(err, "the state of %s", container->id);
	if (record->stage != RECORD_NONE)
		*info = (struct container_info){ container->id,
						 record->bundle,
						 record->rootfs,
						 record->created,
						 info->status,
						 info->status == STATUS_STOPPED ? 0 : record->first.pid,
						 0,
						 record->annotations };
	info->owner = directory.st_uid;
	return 0;
}

/* The last user that was looked up: a state directory has one owner, as a rule. */
struct owner {
	uid_t uid;
	const char *name;
};

/* Reads /etc/passwd itself, since a name service could hang the engine that asks. */
static const char *owner_name(struct arena *arena, struct owner *last, uid_t uid)
{
	if (last->name && last->uid == uid)
		return last->name;

	FILE *users = fopen("/etc/passwd", "re");
	const struct passwd *user = NULL;
	while (users && (user = fgetpwent(users)) && user->pw_uid != uid)
		;
	last->uid = uid;
	last->name = user ? arena_strdup(arena, user->pw_name) : arena_printf(arena, "#%u", uid);
	if (users)
		fclose(users);
	return last->name;
}

/* CRI-O decodes this over its own record, so it has runc's keys and no others. */
static void write_state(struct json_writer *out, const struct container_info *info, const char *owner)
{
	json_open_object(out, NULL);
	json_put_string(out, "ociVersion", OCI_VERSION);
	json_put_string(out, "id", info->id);
	json_put_i64(out, "pid", info->pid);
	json_put_string(out, "status", status_name(info->status));
	json_put_string(out, "bundle", info->bundle);
	json_put_string(out, "rootfs", info->rootfs);
	json_put_string(out, "created", info->created);
	if (info->annotations.len > 0)
		json_put_pairs(out, "annotations", &info->annotations);
	json_put_string(out, "owner", owner);
	json_close_object(out);
}

static int run_state(const struct call *call, struct error *err)
{
	AUTO_CONTAINER struct container *container = NULL;
	struct container_info info;
	struct owner owner = { 0 };

	if (open_target(call, &container, err) < 0 || describe(container, &info, err) < 0)
		return -1;

	struct json_writer *out = json_writer_new(call->arena, JSON_INDENTED);
	write_state(out, &info, owner_name(call->arena, &owner, info.owner));
	print_json(out);
	return 0;
}

const struct command state_command = {
	.name = "state",
	.operands = "ID",
	.summary = "print a container's state as JSON",
	.examples = "sbx state job1\n",
	.min_operands = 1,
	.max_operands = 1,
	.run = run_state,
};

struct settings {
	bool json, quiet;
};

struct infos {
	VEC_MEMBERS(struct container_info);
};

static const struct flag flags[] = {
	{ "format", 'f', "FORMAT", "table (the default) or json",
	  INTO_WITH(struct settings, json, flag_table_or_json) },
	{ "quiet", 'q', NULL, "print only the IDs", INTO(struct settings, quiet) },
	{ 0 },
};

/* One container that cannot be read, or has just been deleted, does not hide the others. */
static struct infos describe_all(const struct runtime *runtime, const struct strings *ids)
{
	struct infos infos = { 0 };

	EACH(id, *ids) {
		AUTO_CONTAINER struct container *container = NULL;
		struct container_info info;
		struct error err = { 0 };

		if (container_open(runtime, *id, &container, &err) == 0 &&
		    describe(container, &info, &err) == 0)
			VEC_PUSH(runtime->arena, &infos, info);
		else if (err.code != ENOENT)
			log_warning("container %s: %s", *id, err.message);
	}
	return infos;
}

static void list_as_json(struct arena *arena, const struct infos *infos)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);
	struct owner owner = { 0 };

	json_open_array(out, NULL);
	EACH(info, *infos)
		write_state(out, info, owner_name(arena, &owner, info->owner));
	json_close_array(out);
	print_json(out);
}

static void list_as_table(struct arena *arena, const struct infos *infos)
{
	struct strings cells = { 0 };
	struct owner owner = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(headings); i++)
		VEC_PUSH(arena, &cells, headings[i]);
	EACH(info, *infos) {
		VEC_PUSH(arena, &cells, info->id);
		VEC_PUSH(arena, &cells, arena_printf(arena, "%d", info->pid));
		VEC_PUSH(arena, &cells, status_name(info->status));
		VEC_PUSH(arena, &cells, info->bundle);
		VEC_PUSH(arena, &cells, info->created);
		VEC_PUSH(arena, &cells, owner_name(arena, &owner, info->owner));
	}
	print_table(arena, ARRAY_LEN(headings), &cells);
}

static int run_list(const struct call *call, struct error *err)
{
	const struct settings *settings = call->settings;
	struct strings ids = { 0 };

	if (container_list(&call->runtime, &ids, err) < 0)
		return -1;
	if (settings->quiet) {
		EACH(id, ids)
			puts(*id);
		return 0;
	}

	struct infos infos = describe_all(&call->runtime, &ids);
	(settings->json ? list_as_json : list_as_table)(call->arena, &infos);
	return 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "list the containers in the state directory",
	.details = "An engine keeps its containers under a --root of its own.\n",
	.examples = "sbx list\n"
		    "sbx --root /run/docker/runtime-runc/moby list --format json\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.run = run_list,
};
