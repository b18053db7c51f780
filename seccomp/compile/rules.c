/*
 * libseccomp's time goes to the hundreds of plain names in a profile, which need no compiling. It is given
 * the rest: conditions on arguments, and the calls of 32-bit x86 that can also be made through another.
 */
#include "seccomp/compile/rules.h"

#include <stdlib.h>

/* The code for conditions does not depend on the call, so it is compiled for one that libseccomp knows. */
#define STAND_IN "read"

struct compiler {
	struct graph *graph;
	const struct seccomp_profile *profile;
	enum abi abi;
	const struct decision *by_default;
	VEC(struct mention) mentions; /* of rules that differ from the default */
	uint32_t newest;              /* one past the highest ordinary number that any rule names, or 0 */
	VEC(struct span) calls;       /* one for each number that a rule decides */
};

static int by_number_then_rule(const void *left, const void *right)
{
	const struct mention *a = left, *b = right;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return (a->rule > b->rule) - (a->rule < b->rule);
}

static int by_first(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

static void collect_mentions(struct compiler *compiler)
{
	uint32_t ordinary_end = abis[compiler->abi].first + ABI_ORDINARY_CALLS;

	EACH(rule, compiler->profile->rules) {
		bool differs = action_verdict(rule->action, rule->errno_ret) != compiler->by_default->verdict;

		EACH(name, rule->names) {
			int number = abi_syscall_number(compiler->abi, *name);

			if (number >= 0 && (uint32_t)number >= compiler->newest &&
			    (uint32_t)number < ordinary_end)
				compiler->newest = (uint32_t)number + 1;
			if (differs && (number >= 0 || number == SYSCALL_MULTIPLEXED))
				VEC_PUSH(compiler->graph->arena, &compiler->mentions,
					 { rule, *name, number });
		}
	}
	if (compiler->mentions.len)
		qsort(compiler->mentions.at, compiler->mentions.len, sizeof(struct mention),
		      by_number_then_rule);
}

/* Records what the program does with the number compiled_as, as the decision for number. */
static int adopt(struct compiler *compiler, struct program program, uint32_t compiled_as, uint32_t number,
		 struct error *err)
{
	const struct decision *decision =
		bpf_read(compiler->graph, program, abis[compiler->abi].audit, compiled_as);

	if (!decision)
		return FAIL(err, "linux.seccomp: libseccomp wrote an instruction that sbx does not know");
	if (decision != compiler->by_default)
		VEC_PUSH(compiler->graph->arena, &compiler->calls, { number, decision });
	return 0;
}

static int decide_multiplexed(struct compiler *compiler, const struct mention *mentions, size_t count,
			      struct error *err)
{
	struct program program;

	if (mentions_compile(compiler->graph->arena, compiler->profile, compiler->abi, mentions, count, NULL,
			     &program, err) < 0)
		return -1;
	for (uint32_t number = 0; number < ABI_ORDINARY_CALLS; number++)
		if (adopt(compiler, program, number, number, err) < 0)
			return -1;
	return 0;
}

static int decide_call(struct compiler *compiler, const struct mention *mentions, size_t count,
		       struct error *err)
{
	const struct seccomp_rule *first = mentions->rule;
	uint32_t number = (uint32_t)mentions->number;
	struct program program;

	/* As in libseccomp, a rule without conditions overrides all that follow it. */
	if (!first->conditions.len) {
		VEC_PUSH(compiler->graph->arena, &compiler->calls,
			 { number, decision_verdict(compiler->graph,
						    action_verdict(first->action, first->errno_ret)) });
		return 0;
	}
	if (mentions_compile(compiler->graph->arena, compiler->profile, compiler->abi, mentions, count,
			     STAND_IN, &program, err) < 0)
		return -1;
	return adopt(compiler, program, (uint32_t)abi_syscall_number(compiler->abi, STAND_IN), number, err);
}

static int decide_calls(struct compiler *compiler, struct error *err)
{
	for (size_t start = 0, end = 0; start < compiler->mentions.len; start = end) {
		const struct mention *group = &compiler->mentions.at[start];

		while (end < compiler->mentions.len && compiler->mentions.at[end].number == group->number)
			end++;
		if ((group->number == SYSCALL_MULTIPLEXED ? decide_multiplexed : decide_call)(
			    compiler, group, end - start, err) < 0)
			return -1;
	}
	if (compiler->calls.len)
		qsort(compiler->calls.at, compiler->calls.len, sizeof(struct span), by_first);
	return 0;
}

/*
 * A profile that refuses by default cannot have meant the calls that came after it. They get ENOSYS, on
 * which a C library falls back to an older call.
 */
static const struct decision *decide_unnamed(const struct compiler *compiler, uint32_t number)
{
	enum seccomp_action action = compiler->profile->default_action;
	bool refuses = action == ACTION_KILL_PROCESS || action == ACTION_KILL_THREAD ||
		       action == ACTION_TRAP || action == ACTION_ERRNO;

	if (refuses && compiler->newest && number >= compiler->newest)
		return decision_verdict(compiler->graph, SECCOMP_RET_ERRNO | ENOSYS);
	return compiler->by_default;
}

/* Covers the numbers from first on, up to the next named one. */
static void add_gap(const struct compiler *compiler, struct spans *spans, uint32_t first, uint32_t next)
{
	spans_set_from(compiler->graph, spans, first, decide_unnamed(compiler, first));
	if (first < compiler->newest && compiler->newest < next)
		spans_set_from(compiler->graph, spans, compiler->newest,
			       decide_unnamed(compiler, compiler->newest));
}

int profile_spans(struct graph *graph, const struct seccomp_profile *profile, enum abi abi,
		  struct spans *spans, struct error *err)
{
	struct compiler compiler = { graph, profile, abi,
				     decision_verdict(graph, action_verdict(profile->default_action,
									    profile->default_errno_ret)) };
	uint32_t unnamed = abis[abi].first;

	collect_mentions(&compiler);
	if (decide_calls(&compiler, err) < 0)
		return -1;
	EACH(call, compiler.calls) {
		add_gap(&compiler, spans, unnamed, call->first);
		spans_set_from(graph, spans, call->first, call->decision);
		unnamed = call->first + 1;
	}
	add_gap(&compiler, spans, unnamed, UINT32_MAX);
	return 0;
}
