/* Any policy that is read is recorded as one that reads the same, and can be applied. */
#include "runtime/host/facts.h"
#include "runtime/policy/read/keys.h"

#include <stdlib.h>
#include <string.h>

static struct bytes recorded(struct arena *arena, const struct policy *policy)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	policy_write(out, policy);
	return json_writer_finish(out);
}

static void apply(struct arena *arena, const struct policy *policy)
{
	struct process_spec process = { .cwd = "/" };
	struct spec spec = { .process = &process };
	struct host_facts facts = { .needs_host_root = true, .open_files = 4096 };
	struct confinement confinement;
	struct error err;

	for (enum namespace_type type = NS_MOUNT; type <= NS_UTS; type++)
		spec.namespaces[type].present = true;
	if (policy_apply(arena, policy, &facts, &spec, &confinement, &err) < 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct policy policy = { 0 }, *again;
	struct error err;
	struct json *root;

	if (json_parse(&arena, (const char *)data, size, &root, &err) < 0 ||
	    policy_check_format(root, &err) < 0 || policy_overlay(&arena, root, &policy, &err) < 0)
		return 0;
	policy.name = "fuzzed";

	struct bytes first = recorded(&arena, &policy);
	if (json_parse(&arena, first.data, first.length, &root, &err) < 0 ||
	    policy_read(&arena, root, &again, &err) < 0 ||
	    strcmp(first.data, recorded(&arena, again).data) != 0)
		abort();
	apply(&arena, &policy);
	return 0;
}
