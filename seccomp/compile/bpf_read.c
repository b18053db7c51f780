#include "seccomp/compile/bpf.h"

#include <string.h>

/* Between two branches, a program can only load a word, mask it and skip ahead. */
struct position {
	size_t at;
	struct operand accumulator;
};

/* Moves to the next return or branch and gives it, or NULL if the program is not understood. */
static const struct sock_filter *advance(struct program program, struct position *position)
{
	while (position->at < program.length) {
		const struct sock_filter *instruction = &program.code[position->at++];

		switch (instruction->code) {
		case BPF_LD | BPF_W | BPF_ABS:
			if (instruction->k > sizeof(struct seccomp_data) - sizeof(uint32_t))
				return NULL;
			position->accumulator = (struct operand){ instruction->k, UINT32_MAX };
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			position->accumulator.mask &= instruction->k;
			break;
		case BPF_JMP | BPF_JA:
			position->at += instruction->k;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
		case BPF_JMP | BPF_JGE | BPF_K:
		case BPF_JMP | BPF_JGT | BPF_K:
		case BPF_RET | BPF_K:
			return instruction;
		default:
			return NULL;
		}
	}
	return NULL;
}

static struct test test_of(const struct sock_filter *branch, struct position position)
{
	return (struct test){ position.accumulator, BPF_OP(branch->code), branch->k };
}

/* Like advance, but also takes every branch that the first known bytes of the call decide. */
static const struct sock_filter *follow(struct program program, struct position *position,
					const struct seccomp_data *call, size_t known)
{
	for (;;) {
		const struct sock_filter *instruction = advance(program, position);
		uint32_t word;

		if (!instruction || BPF_CLASS(instruction->code) == BPF_RET ||
		    position->accumulator.offset >= known)
			return instruction;

		struct test test = test_of(instruction, *position);
		memcpy(&word, (const char *)call + test.operand.offset, sizeof(word));
		position->at += test_holds(&test, word) ? instruction->jt : instruction->jf;
	}
}

uint32_t bpf_run(struct program program, const struct seccomp_data *call)
{
	const struct sock_filter *last = follow(program, &(struct position){ 0 }, call, sizeof(*call));

	return last ? last->k : SECCOMP_RET_KILL_PROCESS;
}

struct reader {
	struct graph *graph;
	struct program program;
	struct seccomp_data call;
	const struct decision **branches; /* what each branch was last read as */
	struct operand *operands;         /* and with which accumulator */
};

static const struct decision *read_from(struct reader *reader, struct position position)
{
	const struct sock_filter *next = follow(reader->program, &position, &reader->call,
						offsetof(struct seccomp_data, instruction_pointer));

	if (!next)
		return NULL;
	if (BPF_CLASS(next->code) == BPF_RET)
		return decision_verdict(reader->graph, next->k);

	if (!reader->branches) {
		reader->branches = arena_array(reader->graph->arena, reader->program.length, sizeof(void *));
		reader->operands =
			arena_array(reader->graph->arena, reader->program.length, sizeof(struct operand));
	}
	size_t index = position.at - 1;
	if (reader->branches[index] &&
	    memcmp(&reader->operands[index], &position.accumulator, sizeof(struct operand)) == 0)
		return reader->branches[index];

	const struct decision *yes =
		read_from(reader, (struct position){ position.at + next->jt, position.accumulator });
	const struct decision *no =
		yes ? read_from(reader, (struct position){ position.at + next->jf, position.accumulator })
		    : NULL;
	if (!no)
		return NULL;
	reader->operands[index] = position.accumulator;
	reader->branches[index] = decision_test(reader->graph, test_of(next, position), yes, no);
	return reader->branches[index];
}

const struct decision *bpf_read(struct graph *graph, struct program program, uint32_t audit, uint32_t number)
{
	struct reader reader = { graph, program, { .nr = (int)number, .arch = audit } };

	return read_from(&reader, (struct position){ 0 });
}
