#include "seccomp/compile/decision.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/param.h>

bool test_holds(const struct test *test, uint32_t word)
{
	word &= test->operand.mask;
	if (test->jump == BPF_JEQ)
		return word == test->value;
	return test->jump == BPF_JGE ? word >= test->value : word > test->value;
}

static const struct decision *intern(struct graph *graph, struct decision wanted)
{
	uint32_t hash =
		wanted.yes ? wanted.test.value + 31 * wanted.yes->id + 961 * wanted.no->id : wanted.verdict;
	struct decision **bucket = &graph->buckets[hash % ARRAY_LEN(graph->buckets)];

	for (const struct decision *known = *bucket; known; known = known->same_hash)
		if (known->yes == wanted.yes && known->no == wanted.no && known->verdict == wanted.verdict &&
		    memcmp(&known->test, &wanted.test, sizeof(wanted.test)) == 0)
			return known;
	wanted.id = graph->size++;
	wanted.same_hash = *bucket;
	*bucket = ARENA_NEW(graph->arena, struct decision);
	**bucket = wanted;
	return *bucket;
}

const struct decision *decision_verdict(struct graph *graph, uint32_t verdict)
{
	return intern(graph, (struct decision){ .verdict = verdict });
}

const struct decision *decision_test(struct graph *graph, struct test test, const struct decision *yes,
				     const struct decision *no)
{
	if (yes == no || test.operand.mask == 0)
		return test_holds(&test, 0) ? yes : no;
	return intern(graph, (struct decision){ .test = test, .yes = yes, .no = no });
}

void spans_set_from(struct graph *graph, struct spans *spans, uint32_t first, const struct decision *decision)
{
	if (spans->len && spans->at[spans->len - 1].first == first)
		spans->len--;
	if (!spans->len || spans->at[spans->len - 1].decision != decision)
		VEC_PUSH(graph->arena, spans, { first, decision });
}

/* The pairs already stacked, listed under the older one's id. Without it, shared tails cost once per path. */
struct stacked {
	const struct decision *newer, *result;
	struct stacked *next;
};

static int32_t leniency(uint32_t verdict)
{
	return (int32_t)(verdict & SECCOMP_RET_ACTION_FULL);
}

static const struct decision *stack(struct graph *graph, struct stacked **done, const struct decision *older,
				    const struct decision *newer)
{
	const struct decision *result;

	if (!older->yes && !newer->yes)
		return leniency(older->verdict) < leniency(newer->verdict) ? older : newer;
	for (const struct stacked *pair = done[older->id]; pair; pair = pair->next)
		if (pair->newer == newer)
			return pair->result;

	if (newer->yes)
		result = decision_test(graph, newer->test, stack(graph, done, older, newer->yes),
				       stack(graph, done, older, newer->no));
	else
		result = decision_test(graph, older->test, stack(graph, done, older->yes, newer),
				       stack(graph, done, older->no, newer));

	struct stacked *pair = ARENA_NEW(graph->arena, struct stacked);
	*pair = (struct stacked){ newer, result, done[older->id] };
	done[older->id] = pair;
	return result;
}

static uint64_t span_end(const struct spans *spans, size_t index)
{
	return index + 1 < spans->len ? spans->at[index + 1].first : UINT64_C(1) << 32;
}

struct spans spans_stack(struct graph *graph, const struct spans *older, const struct spans *newer)
{
	struct stacked **done = arena_array(graph->arena, graph->size, sizeof(void *));
	struct spans both = { 0 };

	for (size_t i = 0, j = 0; i < older->len && j < newer->len;) {
		uint64_t end = MIN(span_end(older, i), span_end(newer, j));

		spans_set_from(graph, &both, MAX(older->at[i].first, newer->at[j].first),
			       stack(graph, done, older->at[i].decision, newer->at[j].decision));
		i += span_end(older, i) == end;
		j += span_end(newer, j) == end;
	}
	return both;
}

static struct test number_test(uint32_t jump, uint32_t number)
{
	return (struct test){ { offsetof(struct seccomp_data, nr), UINT32_MAX }, jump, number };
}

static const struct decision *search(struct graph *graph, const struct span *spans, size_t count)
{
	if (count == 1)
		return spans[0].decision;
	/* A lone exception takes one comparison instead of two. */
	if (count == 3 && spans[0].decision == spans[2].decision && spans[1].first + 1 == spans[2].first)
		return decision_test(graph, number_test(BPF_JEQ, spans[1].first), spans[1].decision,
				     spans[0].decision);

	size_t half = count / 2;
	return decision_test(graph, number_test(BPF_JGE, spans[half].first),
			     search(graph, spans + half, count - half), search(graph, spans, half));
}

const struct decision *spans_search(struct graph *graph, const struct spans *spans)
{
	return search(graph, spans->at, spans->len);
}
