#include "runtime/cli/do_flags.h"

#include "runtime/base/units.h"
#include "runtime/cli/do_spec.h"
#include "runtime/cli/shared_flags.h"

#include <stdlib.h>
#include <string.h>

static int parse_variable(struct arena *arena, const char *text, void *field, struct error *err)
{
	if (!strchr(text, '=')) {
		const char *value = getenv(text);

		if (!value)
			return FAIL(err, "%.80s is not set here; give NAME=VALUE", text);
		text = arena_printf(arena, "%s=%s", text, value);
	}
	return flag_text_list(arena, text, field, err);
}

static int parse_millicpus(struct arena *arena, const char *text, void *field, struct error *err)
{
	struct opt_u64 *millicpus = field;

	(void)arena;
	millicpus->set = true;
	return parse_cpus(text, &millicpus->value, err);
}

static int parse_pids(struct arena *arena, const char *text, void *field, struct error *err)
{
	struct opt_u64 *pids = field;

	(void)arena;
	pids->set = true;
	if (parse_count(text, &pids->value, err) < 0)
		return -1;
	return pids->value > 0 ? 0 : FAIL(err, "must be more than zero");
}

const struct flag do_flags[] = {
	{ "in", 0, "PATH", "show a file or directory, read-only, as " DO_INPUT_DIR "/NAME; may be repeated",
	  INTO(struct do_settings, inputs) },
	{ "out", 0, "DIR", "copy what the program leaves in " DO_OUTPUT_DIR " to this directory",
	  INTO(struct do_settings, out) },
	{ "out-size", 0, "SIZE", "how much " DO_OUTPUT_DIR " holds (default: 64m)",
	  INTO_WITH(struct do_settings, out_size, flag_size) },
	{ "ro", 0, "SRC[:DST]", "add a toolchain or a virtualenv, read-only; may be repeated",
	  INTO(struct do_settings, read_only) },
	{ "rootfs", 0, "DIR", "use this root, read-only, and not the host's system software",
	  INTO(struct do_settings, rootfs) },
	{ "env", 'e', "NAME[=VALUE]", "set a variable, or pass the caller's on; may be repeated",
	  INTO_WITH(struct do_settings, env, parse_variable) },
	{ "gateway", 0, "HOST:PORT|PATH", "make this one TCP service or Unix socket appear on the loopback",
	  INTO(struct do_settings, gateway) },
	{ "memory", 'm', "SIZE", "limit memory, files in the workspace included",
	  INTO_WITH(struct do_settings, memory, flag_size) },
	{ "cpus", 0, "N", "limit CPU use, such as 0.5 or 2",
	  INTO_WITH(struct do_settings, millicpus, parse_millicpus) },
	{ "pids", 0, "N", "limit processes and threads", INTO_WITH(struct do_settings, pids, parse_pids) },
	{ "workspace-size", 0, "SIZE", "how much the workspace holds",
	  INTO_WITH(struct do_settings, workspace_size, flag_size) },
	{ 0 },
};
