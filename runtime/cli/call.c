/* From the words of a command line to a struct call. */
#include "runtime/base/text.h"
#include "runtime/cli/command.h"

static int parse_log_format(struct arena *arena, const char *text, void *field, struct error *err)
{
	bool *json = field;

	(void)arena;
	*json = text_equal(text, "json");
	if (!*json && !text_equal(text, "text") && !text_empty(text))
		return FAIL(err, "invalid log-format: %.40s (expected text or json)", text);
	return 0;
}

static int parse_rootless(struct arena *arena, const char *text, void *field, struct error *err)
{
	*(struct opt_bool *)field = (struct opt_bool){ 0 };
	if (strcasecmp(text, "auto") != 0 && flag_opt_bool(arena, text, field, err) < 0)
		return FAIL(err, "expected true, false or auto, got \"%.40s\"", text);
	return 0;
}

static int parse_cgroup_manager(struct arena *arena, const char *text, void *field, struct error *err)
{
	struct runtime *runtime = field;

	(void)arena;
	runtime->systemd_cgroup = text_equal(text, "systemd");
	runtime->cgroups_disabled = text_equal(text, "disabled");
	if (!runtime->systemd_cgroup && !runtime->cgroups_disabled && !text_equal(text, "cgroupfs"))
		return FAIL(err, "expected cgroupfs, systemd or disabled, got \"%.40s\"", text);
	return 0;
}

const struct flag global_flags[] = {
	{ "policy", 0, "NAME", "the policy, by name or path (default: sandbox; NAME when run as sbx-NAME)",
	  INTO_WITH(struct call, runtime.policy, flag_not_empty) },
	{ "best-effort", 0, NULL, "run even if the host cannot enforce the limits, and list those",
	  INTO(struct call, runtime.best_effort) },
	{ "root", 0, "DIR", "the state directory (default: /run/sbx, or $XDG_RUNTIME_DIR/sbx)",
	  INTO_WITH(struct call, runtime.root, flag_not_empty) },
	{ "log", 0, "FILE", "append the log to a file; errors go to standard error as well",
	  INTO(struct call, log.path) },
	{ "log-format", 0, "FORMAT", "text (the default) or json",
	  INTO_WITH(struct call, log.json, parse_log_format) },
	{ "debug", 0, NULL, "log each step", INTO(struct call, log.debug) },
	{ "systemd-cgroup", 0, NULL, "have systemd make the cgroup; cgroupsPath is slice:prefix:name",
	  INTO(struct call, runtime.systemd_cgroup) },
	{ "cgroup-manager", 0, "NAME", "cgroupfs (the default), systemd or disabled",
	  INTO_WITH(struct call, runtime, parse_cgroup_manager) },
	{ "rootless", 0, "MODE", "whether sbx lacks privilege: true, false or auto (the default)",
	  INTO_WITH(struct call, rootless, parse_rootless) },
	{ "criu", 0, "PATH", NULL, 0, flag_ignored },
	{ "version", 'v', NULL, "print the version", INTO(struct call, version) },
	{ 0 },
};

const struct flag help_flags[] = {
	{ "help", 'h', NULL, "show this help", INTO(struct call, help) },
	{ 0 },
};

/* containerd and CRI-O cannot pass arguments, so the program's name can stand for --policy. */
static const char *policy_in_name(const char *program)
{
	const char *slash = strrchr(program, '/');
	const char *policy = text_after(slash ? slash + 1 : program, "sbx-");

	return text_empty(policy) ? NULL : policy;
}

static void add_flags(struct arena *arena, struct flag_sets *sets, const struct flag *flags, void *base)
{
	if (flags)
		VEC_PUSH(arena, sets, (struct flag_set){ flags, base });
}

static int refuse_operands(const struct command *command, const char *bound, size_t count, struct error *err)
{
	return FAIL(err, "\"%s\" requires %s %zu argument(s); see \"sbx %s --help\"", command->name,
		    command->min_operands == command->max_operands ? "exactly" : bound, count, command->name);
}

static int parse_command(struct call *call, const char *const *words, struct error *err)
{
	const struct command *command = call->command;
	struct flag_sets sets = { 0 };

	if (command->unsupported)
		return 0;
	call->settings = arena_alloc(call->arena, command->settings_size);
	add_flags(call->arena, &sets, command->flags, call->settings);
	for (size_t i = 0; i < ARRAY_LEN(command->shared_flags); i++)
		add_flags(call->arena, &sets, command->shared_flags[i], call);
	add_flags(call->arena, &sets, help_flags, call);
	/* Engines put these first, but people also write "sbx run --policy NAME". */
	add_flags(call->arena, &sets, global_flags, call);
	if (flags_parse(call->arena, &sets, command->flag_order, words, &call->operands, err) < 0)
		return -1;

	if (call->help || call->version)
		return 0;
	if (call->operands.len < command->min_operands)
		return refuse_operands(command, "a minimum of", command->min_operands, err);
	if (call->operands.len > command->max_operands)
		return refuse_operands(command, "a maximum of", command->max_operands, err);
	return 0;
}

int call_parse(struct arena *arena, const char *const *argv, struct call *call, struct error *err)
{
	struct flag_sets sets = { 0 };
	struct strings rest = { 0 };

	*call = (struct call){ .arena = arena, .runtime = { arena, .argv = argv } };
	if (!argv[0])
		return FAIL(err, "the list of arguments is empty");
	call->runtime.policy = policy_in_name(argv[0]);
	add_flags(arena, &sets, global_flags, call);
	add_flags(arena, &sets, help_flags, call);
	if (flags_parse(arena, &sets, FLAGS_FIRST, argv + 1, &rest, err) < 0)
		return -1;
	if (rest.len == 0)
		return 0;
	if (command_find(rest.at[0], &call->command, err) < 0) {
		err->code = ENOENT;
		return -1;
	}
	return parse_command(call, rest.at + 1, err);
}
