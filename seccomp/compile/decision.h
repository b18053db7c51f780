/*
 * A filter as a graph of decisions. Equal subgraphs are one node, so they compare equal as pointers
 * and are written out once.
 */
#pragma once

#include "runtime/base/vec.h"

/* A word of struct seccomp_data, under a mask. */
struct operand {
	uint32_t offset, mask;
};

struct test {
	struct operand operand;
	uint32_t jump; /* BPF_JEQ, BPF_JGE or BPF_JGT */
	uint32_t value;
};

struct decision {
	struct test test;
	const struct decision *yes, *no; /* both NULL in a verdict */
	uint32_t verdict;                /* SECCOMP_RET_* */
	uint32_t id;                     /* counts from 0 within the graph */
	struct decision *same_hash;
};

/* Zeroed apart from the arena, it is empty. */
struct graph {
	struct arena *arena;
	uint32_t size;
	struct decision *buckets[512];
};

/* From this system call number up to the next span's, this decides. */
struct span {
	uint32_t first;
	const struct decision *decision;
};

/* Ascending from 0, with no two neighbours alike. */
struct spans {
	VEC_MEMBERS(struct span);
};

bool test_holds(const struct test *test, uint32_t word);

const struct decision *decision_verdict(struct graph *graph, uint32_t verdict);
const struct decision *decision_test(struct graph *graph, struct test test, const struct decision *yes,
				     const struct decision *no);

/* Gives all numbers from first on to this decision. first may not be below that of an earlier call. */
void spans_set_from(struct graph *graph, struct spans *spans, uint32_t first,
		    const struct decision *decision);

/* What the kernel would decide with both filters loaded: the stricter action, and on a tie the newer's. */
struct spans spans_stack(struct graph *graph, const struct spans *older, const struct spans *newer);

/* A balanced search for the span of a call's number. */
const struct decision *spans_search(struct graph *graph, const struct spans *spans);
