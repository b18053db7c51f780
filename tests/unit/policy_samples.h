/* Policies, configs and hosts for the tests of runtime/policy. Single quotes stand for double ones. */
#pragma once

#include "runtime/base/text.h"
#include "runtime/host/facts.h"
#include "runtime/policy/read/keys.h"
#include "tests/unit/spec_samples.h"

#define OWN_NAMESPACES                                                                                       \
	"{'type': 'pid'}, {'type': 'network'}, {'type': 'ipc'}, {'type': 'uts'}, {'type': 'mount'}"

static inline struct json *quoted_tree(const char *quoted)
{
	char *text = arena_strdup(arena, quoted);
	struct json *root;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	ASSERT_OK(json_parse(arena, text, strlen(text), &root, err));
	return root;
}

/* The built-in sandbox, whatever this host's operator has put in its place, with more members. */
static inline int sandbox_with(const char *members, struct policy **policy)
{
	struct json *built_in;

	*policy = ARENA_NEW(arena, struct policy);
	(*policy)->name = "sandbox";
	ASSERT_OK(json_load(arena, AT_FDCWD, SOURCE_DIR "/runtime/policy/builtin/sandbox.json", &built_in,
			    err));
	ASSERT_OK(policy_overlay(arena, built_in, *policy, err));
	return policy_overlay(arena, quoted_tree(arena_printf(arena, "{%s}", members ? members : "")),
			      *policy, err);
}

static inline const char *policy_text(const struct policy *policy)
{
	struct json_writer *out = json_writer_new(arena, JSON_ONE_LINE);

	policy_write(out, policy);
	return json_writer_finish(out).data;
}

/*
 * The members that a case adds to the sandbox policy, and to each object of the smallest config that meets
 * it.
 */
struct request {
	const char *policy, *top, *process, *linux_members, *namespaces, *user, *bundle;
};

static inline const char *after_comma(const char *members)
{
	return text_empty(members) ? "" : arena_printf(arena, ", %s", members);
}

static inline int read_request(const struct request *request, struct spec *spec)
{
	return read_config_with(arena_printf(arena,
					     "'process': {'args': ['x'], 'cwd': '/', 'user': {%s}%s}, "
					     "'linux': {'namespaces': [%s]%s}%s",
					     request->user ? request->user : "'uid': 0, 'gid': 0",
					     after_comma(request->process),
					     request->namespaces ? request->namespaces : OWN_NAMESPACES,
					     after_comma(request->linux_members), after_comma(request->top)),
				spec);
}

struct applied {
	const char *bundle;
	struct policy *policy;
	struct spec spec;
	struct confinement confinement;
};

/* As the host's root would, whoever runs the test. */
static inline int apply_as_root(struct applied *applied)
{
	struct host_facts *facts;

	ASSERT_OK(host_facts_gather(arena, applied->policy, &applied->spec, "/", &facts, err));
	facts->needs_host_root = true;
	facts->caller_uids.len = facts->caller_gids.len = 0;
	facts->open_files = 20000;
	facts->bundle = applied->bundle;
	return policy_apply(arena, applied->policy, facts, &applied->spec, &applied->confinement, err);
}

static inline int apply_request(const struct request *request, struct applied *applied)
{
	ASSERT_OK(sandbox_with(request->policy, &applied->policy));
	ASSERT_OK(read_request(request, &applied->spec));
	applied->bundle = request->bundle;
	return apply_as_root(applied);
}

/* Such as "512MiB (policy)". */
static inline const char *protection_text(const struct confinement *confinement, const char *name)
{
	EACH(protection, confinement->protections)
		if (text_equal(protection->name, name))
			return arena_printf(arena, "%s (%s)", protection->value,
					    origin_name(protection->origin));
	return "absent";
}

static inline void assert_holds(const char *json, const char *quoted)
{
	char *text = arena_strdup(arena, quoted);

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	ck_assert_msg(strstr(json, text), "expected %s in %.3000s", text, json);
}
