#include "runtime/base/number.h"
#include "runtime/base/text.h"
#include "runtime/cli/command.h"
#include "runtime/cli/output.h"
#include "runtime/cli/shared_flags.h"
#include "runtime/linux/process/subprocess.h"

#include <stdio.h>

struct settings {
	bool json;
};

static const struct flag flags[] = {
	{ "format", 'f', "FORMAT", "table (the default), or json for an array of process IDs",
	  INTO_WITH(struct settings, json, flag_table_or_json) },
	{ 0 },
};

static bool is_about(struct arena *arena, const char *line, size_t column, const struct pids *pids)
{
	struct strings cells = text_split(arena, line, " \t");
	struct error ignored;
	uint64_t pid;

	return column < cells.len && parse_u64(cells.at[column], INT32_MAX, &pid, &ignored) == 0 &&
	       pids_contain(pids, (pid_t)pid);
}

/* The host's ps knows its many options and columns. This keeps the rows that are the container's. */
static int print_listing(const struct call *call, const struct pids *pids, struct error *err)
{
	struct strings argv = { 0 };
	struct captured ps;
	size_t column = 0;

	VEC_PUSH(call->arena, &argv, "ps");
	for (size_t i = 1; i < call->operands.len; i++)
		VEC_PUSH(call->arena, &argv, call->operands.at[i]);
	if (argv.len == 1)
		VEC_PUSH(call->arena, &argv, "-ef");
	if (subprocess_capture(call->arena, "ps", argv, &ps, err) < 0)
		return -1;
	if (ps.status != 0)
		return FAIL(err, "ps failed: %.*s", (int)strcspn(ps.errors.data, "\n"), ps.errors.data);

	struct strings lines = text_split(call->arena, ps.output.data, "\n");
	struct strings headings = text_split(call->arena, lines.len > 0 ? lines.at[0] : "", " \t");
	while (column < headings.len && !text_equal(headings.at[column], "PID"))
		column++;
	if (column == headings.len)
		return FAIL(err, "the output of ps has no PID column");
	EACH(line, lines)
		if (line == lines.at || is_about(call->arena, *line, column, pids))
			puts(text_printable(call->arena, *line));
	return 0;
}

static int run_ps(const struct call *call, struct error *err)
{
	const struct settings *settings = call->settings;
	AUTO_CONTAINER struct container *container = NULL;
	struct cgroup *cgroup;
	struct pids pids;

	if (open_target(call, &container, err) < 0 || container_cgroup(container, &cgroup, err) < 0 ||
	    cgroup_pids(cgroup, &pids, err) < 0)
		return -1;
	if (!settings->json)
		return print_listing(call, &pids, err);

	struct json_writer *out = json_writer_new(call->arena, JSON_ONE_LINE);
	json_open_array(out, NULL);
	EACH(pid, pids)
		json_put_i64(out, NULL, *pid);
	json_close_array(out);
	print_json(out);
	return 0;
}

const struct command ps_command = {
	.name = "ps",
	.operands = "ID [PS_OPTION...]",
	.summary = "list the processes in a container",
	.details = "The table comes from the host's ps, with the options given or else -ef. IDs are the "
		   "host's.\n",
	.examples = "sbx ps job1\n"
		    "sbx ps job1 -eo pid,rss,args\n"
		    "sbx ps --format json job1\n",
	.flags = flags,
	.settings_size = sizeof(struct settings),
	.flag_order = FLAGS_FIRST,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run_ps,
};
