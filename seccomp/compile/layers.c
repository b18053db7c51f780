#include "seccomp/compile/layers.h"

#include "seccomp/compile/rules.h"

/* The layer's decisions for the ABIs that have this audit value. */
static int layer_spans(struct graph *graph, const struct layer *layer, enum abi machine, uint32_t audit,
		       struct spans *spans, struct error *err)
{
	const struct decision *unlisted = decision_verdict(graph, layer->unlisted_abi);
	const struct decision *skipped = NULL;

	spans_set_from(graph, spans, 0, unlisted);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		if (abis[abi].audit != audit ||
		    (abi != machine && !strings_contain(&layer->profile->architectures, abis[abi].name)))
			continue;
		if (profile_spans(graph, layer->profile, abi, spans, err) < 0)
			return -1;
		if (!skipped)
			skipped = spans->at[spans->len - 1].decision;
		spans_set_from(graph, spans, abis[abi].last + 1, unlisted);
	}
	/* A tracer skips a call by making its number -1. That is an unnamed call, and not one of x32's. */
	if (skipped)
		spans_set_from(graph, spans, UINT32_MAX, skipped);
	return 0;
}

/* No ABI has the audit value 0, so it stands for all that the machine cannot run. */
static int decide_audit(struct graph *graph, const struct layers *layers, uint32_t audit,
			const struct decision **decision, struct error *err)
{
	struct spans all = { 0 };

	spans_set_from(graph, &all, 0, decision_verdict(graph, SECCOMP_RET_ALLOW));
	EACH(layer, layers->stack) {
		struct spans spans = { 0 };

		if (layer_spans(graph, layer, layers->machine, audit, &spans, err) < 0)
			return -1;
		all = spans_stack(graph, &all, &spans);
	}
	*decision = spans_search(graph, &all);
	return 0;
}

static int decide(struct graph *graph, const struct layers *layers, const struct decision **root,
		  struct error *err)
{
	if (decide_audit(graph, layers, 0, root, err) < 0)
		return -1;
	/* Backwards, so that the native ABI is tested first. x32 comes with x86_64. */
	for (int abi = ABI_COUNT - 1; abi >= 0; abi--) {
		struct test test = { { offsetof(struct seccomp_data, arch), UINT32_MAX },
				     BPF_JEQ,
				     abis[abi].audit };
		const struct decision *decision;

		if (abis[abi].machine != layers->machine || abis[abi].first != 0)
			continue;
		if (decide_audit(graph, layers, abis[abi].audit, &decision, err) < 0)
			return -1;
		*root = decision_test(graph, test, decision, *root);
	}
	return 0;
}

/* The kernel ignores the data of USER_NOTIF, so the one program still tells which errno is due. */
static void send_denials_to_listener(struct sock_filter *code, size_t length)
{
	for (struct sock_filter *instruction = code; instruction < code + length; instruction++) {
		uint32_t number = instruction->k & SECCOMP_RET_DATA;

		if (BPF_CLASS(instruction->code) == BPF_RET &&
		    instruction->k == (SECCOMP_RET_ERRNO | number) && number != ENOSYS)
			instruction->k = SECCOMP_RET_USER_NOTIF | number;
	}
}

int layers_compile(struct arena *arena, const struct layers *layers, struct program *program,
		   struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct graph graph = { &scratch };
	const struct decision *root;

	EACH(layer, layers->stack)
		if (profile_check(layer->profile, err) < 0)
			return -1;
	if (decide(&graph, layers, &root, err) < 0 || bpf_write(&graph, root, program, err) < 0)
		return -1;

	struct sock_filter *code = (void *)arena_copy(arena, program->code, program->length * sizeof(*code));
	if (layers->count_denials)
		send_denials_to_listener(code, program->length);
	program->code = code;
	return 0;
}
