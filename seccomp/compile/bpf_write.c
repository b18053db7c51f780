/*
 * BPF jumps only forwards, so a program is written from its end. A place in it is a distance from the end:
 * the last instruction is at 1, and 0 is nowhere.
 */
#include "seccomp/compile/bpf.h"

#include <string.h>

/* A branch skips at most 255 instructions, one of which may yet be a stepping stone for its other arm. */
#define REACH 254

/* The nearest places from which a decision is made. */
struct entries {
	size_t loaded;   /* with its operand in the accumulator */
	size_t unloaded; /* with anything there */
};

struct writer {
	struct sock_filter *code; /* BPF_MAXINSNS of them */
	size_t length;            /* keeps counting when the code is full */
	struct entries *entries;  /* by id */
};

static size_t prepend(struct writer *writer, uint16_t code, uint32_t value, size_t skip_yes, size_t skip_no)
{
	if (++writer->length <= BPF_MAXINSNS)
		writer->code[BPF_MAXINSNS - writer->length] =
			(struct sock_filter){ code, (uint8_t)skip_yes, (uint8_t)skip_no, value };
	return writer->length;
}

/* Makes *place at most reach instructions away, by repeating a verdict or jumping on to a test. */
static void bring_near(struct writer *writer, const struct decision *decision, size_t *place, size_t reach)
{
	if (*place && writer->length - *place <= reach)
		return;
	if (decision->yes)
		*place = prepend(writer, BPF_JMP | BPF_JA, (uint32_t)(writer->length - *place), 0, 0);
	else
		*place = prepend(writer, BPF_RET | BPF_K, decision->verdict, 0, 0);
}

/* Writes a test unless it is written. Gives its entry for a caller that holds this operand, or none. */
static size_t *write_decision(struct writer *writer, const struct decision *decision,
			      const struct operand *held)
{
	struct entries *entries = &writer->entries[decision->id];
	const struct test *test = &decision->test;

	if (!decision->yes)
		return &entries->unloaded;
	if (!entries->loaded) {
		size_t *yes = write_decision(writer, decision->yes, &test->operand);
		size_t *no = write_decision(writer, decision->no, &test->operand);

		bring_near(writer, decision->yes, yes, REACH);
		bring_near(writer, decision->no, no, REACH);
		entries->loaded = prepend(writer, (uint16_t)(BPF_JMP | test->jump | BPF_K), test->value,
					  writer->length - *yes, writer->length - *no);
	}
	if (held && memcmp(held, &test->operand, sizeof(*held)) == 0)
		return &entries->loaded;
	if (!entries->unloaded) {
		bring_near(writer, decision, &entries->loaded, 0);
		if (test->operand.mask != UINT32_MAX)
			prepend(writer, BPF_ALU | BPF_AND | BPF_K, test->operand.mask, 0, 0);
		entries->unloaded = prepend(writer, BPF_LD | BPF_W | BPF_ABS, test->operand.offset, 0, 0);
	}
	return &entries->unloaded;
}

int bpf_write(struct graph *graph, const struct decision *root, struct program *program, struct error *err)
{
	struct writer writer = {
		.code = arena_array(graph->arena, BPF_MAXINSNS, sizeof(struct sock_filter)),
		.entries = arena_array(graph->arena, graph->size, sizeof(struct entries)),
	};

	bring_near(&writer, root, write_decision(&writer, root, NULL), 0);
	if (writer.length > BPF_MAXINSNS)
		return FAIL(
			err,
			"linux.seccomp: the filter needs %zu instructions, and the kernel takes at most %d",
			writer.length, BPF_MAXINSNS);
	*program = (struct program){ writer.code + BPF_MAXINSNS - writer.length, writer.length };
	return 0;
}
