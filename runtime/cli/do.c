/* Runs one command in a fresh sandbox, with no bundle. */
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/cli/do_flags.h"
#include "runtime/cli/do_output.h"
#include "runtime/cli/do_view.h"
#include "runtime/cli/output.h"
#include "runtime/cli/shared_flags.h"
#include "runtime/cli/target.h"
#include "runtime/policy/rules.h"
#include "runtime/watch/gateway.h"

#include <stdlib.h>
#include <unistd.h>

#define EXIT_SBX_FAILED 125
#define DEFAULT_OUTPUT_SIZE (UINT64_C(64) << 20)

static int resize_workspace(struct policy *policy, struct opt_u64 size, struct error *err)
{
	EACH(tmpfs, policy->tmpfs)
		if (text_equal(tmpfs->path, policy->workspace)) {
			tmpfs->size = size;
			return 0;
		}
	return FAIL(err, "--workspace-size: the policy \"%s\" makes no workspace", policy->name);
}

static int survey(struct arena *arena, const struct do_settings *settings, struct view *view,
		  struct error *err)
{
	if (view_add_root(arena, settings->rootfs, view, err) < 0)
		return settings->rootfs ? FAIL_WITHIN(err, "--rootfs") : -1;
	EACH(path, settings->inputs)
		if (view_add_input(arena, *path, view, err) < 0)
			return FAIL_WITHIN(err, "--in");
	EACH(text, settings->read_only)
		if (view_add_read_only(arena, *text, view, err) < 0)
			return FAIL_WITHIN(err, "--ro");
	return 0;
}

static const char *terminal_type(void)
{
	const char *type = getenv("TERM");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return NULL;
	return text_empty(type) ? "xterm" : type;
}

static uint64_t output_size(const struct do_settings *settings)
{
	return settings->out_size.set ? settings->out_size.value : DEFAULT_OUTPUT_SIZE;
}

static int check_channels(const struct call *call, struct gateway *gateway, struct error *err)
{
	const struct do_settings *settings = call->settings;

	if (settings->out_size.set && !settings->out)
		return FAIL(err, "--out-size needs --out");
	if (settings->out && output_check(call->arena, settings->out, err) < 0)
		return FAIL_WITHIN(err, "--out");
	if (settings->gateway && gateway_resolve(call->arena, settings->gateway, gateway, err) < 0)
		return FAIL_WITHIN(err, "--gateway");
	return 0;
}

static int prepare(const struct call *call, const struct gateway *gateway, struct create_request *creation,
		   struct error *err)
{
	const struct do_settings *settings = call->settings;
	const struct ids caller = { geteuid(), getegid() };
	struct policy *policy;

	if (policy_load(call->arena, call->runtime.policy, &policy, err) < 0 ||
	    (settings->workspace_size.set && resize_workspace(policy, settings->workspace_size, err) < 0))
		return -1;

	struct do_request request = {
		.args = call->operands,
		.env = settings->env,
		.terminal = terminal_type(),
		.gateway_port = gateway->port,
		.memory = settings->memory,
		.millicpus = settings->millicpus,
		.pids = settings->pids,
		.output_size = { settings->out != NULL, output_size(settings) },
		.home = policy->workspace ? policy->workspace : "/",
		.rootless_caller = call->runtime.rootless ? &caller : NULL,
	};
	if (policy->user.replace_root)
		request.user = (struct ids){ policy->user.uid, policy->user.gid };
	if (survey(call->arena, settings, &request.view, err) < 0)
		return -1;
	do_build(call->arena, &request, creation);
	creation->policy = policy;
	return process_validate(creation->spec->process, err);
}

/* The descriptor keeps the tmpfs, so it can be read once nothing is left alive to change it. */
static int open_output(struct container *container, struct error *err)
{
	AUTO_CLOSE int root = container_open_root(container, err);

	return root < 0 ? -1 : output_open(root, err);
}

static int start_gateway(struct arena *arena, struct container *container, struct gateway *gateway,
			 struct error *err)
{
	int target = container_pidfd(container, err);

	return target < 0 || gateway_start(arena, gateway, target, err) < 0 ? FAIL_WITHIN(err, "--gateway")
									    : 0;
}

/* From create to delete. *output stays -1 unless there is an /out. */
static int run_sandbox(const struct call *call, const struct create_request *creation,
		       struct gateway *gateway, int *output, struct verdict *verdict, struct error *err)
{
	const struct do_settings *settings = call->settings;
	AUTO_CONTAINER struct container *container = NULL;
	struct error late = { 0 };

	if (container_create(&call->runtime, creation, &container, err) < 0)
		return -1;

	bool failed = (settings->gateway && start_gateway(call->arena, container, gateway, err) < 0) ||
		      (settings->out && (*output = open_output(container, err)) < 0) ||
		      container_start(container, err) < 0 || container_wait(container, verdict, err) < 0;

	if (container_delete(container, true, &late) < 0)
		log_warning("sandbox %s is not deleted: %s", creation->id, late.message);
	return failed ? -1 : 0;
}

static int fail_to_prepare(const struct call *call, const struct create_request *creation,
			   const struct error *cause)
{
	struct error late = { 0 };

	if (container_report_refusal(call->arena, creation, cause->message, &late) < 0)
		log_warning("%s", late.message);
	return -1;
}

static int run_do(const struct call *call, struct error *err)
{
	const struct do_settings *settings = call->settings;
	struct create_request creation = {
		.id = container_random_id(call->arena),
		.bundle = "/",
		.launch = call->launch,
		.starts_now = true,
		.ephemeral = true,
	};
	struct gateway gateway = { 0 };
	struct verdict verdict = { 0 };
	AUTO_CLOSE int output = -1;

	creation.launch.foreground = true;
	if (check_channels(call, &gateway, err) < 0 || prepare(call, &gateway, &creation, err) < 0)
		return fail_to_prepare(call, &creation, err);

	int result = run_sandbox(call, &creation, &gateway, &output, &verdict, err);
	if (settings->gateway)
		gateway_stop(&gateway);
	if (result < 0)
		return fail_like_a_shell(err);

	int status = print_verdict(&verdict);
	if (settings->out && output_deliver(output, output_size(settings), settings->out, err) < 0)
		return FAIL_WITHIN(err, "--out");
	return status;
}

const struct command do_command = {
	.name = "do",
	.operands = "[--] COMMAND [ARG...]",
	.summary = "run a command in a fresh sandbox, with no bundle or image",
	.details =
		"The command sees the host's system software, read-only, and starts in an empty /workspace.\n"
		"The exit status is the command's, 128+N after signal N, 124 after a deadline,\n"
		"125 when sbx fails, 126 when the command cannot be executed, or 127 when it is not found.\n",
	.examples = "echo 'print(6*7)' | sbx do python3 -\n"
		    "sbx do --timeout 10s --in main.py --out results python3 /work-input/main.py\n"
		    "sbx do --ro .venv --gateway 127.0.0.1:8000 \"$PWD/.venv/bin/python\" -m agent\n",
	.flags = do_flags,
	.settings_size = sizeof(struct do_settings),
	.shared_flags = { bounds_flags },
	.flag_order = FLAGS_FIRST,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.enters_container = true,
	.usage_status = EXIT_SBX_FAILED,
	.failure_status = EXIT_SBX_FAILED,
	.run = run_do,
};
