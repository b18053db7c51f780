#include "runtime/base/log.h"
#include "runtime/container/internal.h"
#include "runtime/linux/command.h"

/* The specification counts a container as created once its environment exists, which is before any hook. */
static const enum status status_at[HOOK_STAGES] = {
	[HOOK_PRESTART] = STATUS_CREATED,         [HOOK_CREATE_RUNTIME] = STATUS_CREATED,
	[HOOK_CREATE_CONTAINER] = STATUS_CREATED, [HOOK_START_CONTAINER] = STATUS_CREATED,
	[HOOK_POSTSTART] = STATUS_RUNNING,        [HOOK_POSTSTOP] = STATUS_STOPPED,
};

void hook_state_put(struct json_writer *out, const char *key, const struct container *container,
		    enum status status, pid_t pid)
{
	json_open_object(out, key);
	json_put_string(out, "ociVersion", OCI_VERSION);
	json_put_string(out, "id", container->id);
	json_put_string(out, "status", status_name(status));
	if (pid > 0)
		json_put_i64(out, "pid", pid);
	json_put_string(out, "bundle", container->record.bundle ? container->record.bundle : "");
	if (container->spec->annotations.len > 0)
		json_put_pairs(out, "annotations", &container->spec->annotations);
	json_close_object(out);
}

int hooks_run(struct container *container, enum hook_stage stage, pid_t pid, int abort_fd, struct error *err)
{
	const struct hook_list *hooks = &container->spec->hooks[stage];
	bool inside = stage == HOOK_START_CONTAINER;

	if (hooks->len == 0)
		return 0;

	struct json_writer *out = json_writer_new(container->arena, JSON_ONE_LINE);
	hook_state_put(out, NULL, container, status_at[stage], pid);
	struct bytes state = json_writer_finish(out);

	EACH(hook, *hooks) {
		struct command command = {
			.path = hook->path,
			.args = hook->args,
			.env = hook->env,
			.cwd = inside ? NULL : container->record.bundle,
			.input = state,
			.timeout_seconds = hook->timeout,
			.abort_fd = abort_fd,
		};

		if (command_run(&command, err) == 0)
			continue;
		error_prefix(err, "hooks.%s[%td]", hook_stage_name(stage), hook - hooks->at);
		if (stage != HOOK_POSTSTOP)
			return -1;
		log_warning("%s", err->message);
	}
	return 0;
}
