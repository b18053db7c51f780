/* Classic BPF, as far as libseccomp and sbx write it: running it, reading it into a graph, and writing it. */
#pragma once

#include "runtime/base/error.h"
#include "seccomp/compile/decision.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

struct program {
	const struct sock_filter *code;
	size_t length;
};

/* A program that strays outside itself, the call or the known instructions kills the process. */
uint32_t bpf_run(struct program program, const struct seccomp_data *call);

/* What is left of a program once architecture and number are known. NULL if it has an unknown instruction. */
const struct decision *bpf_read(struct graph *graph, struct program program, uint32_t audit, uint32_t number);

/* Fails if the kernel would find it too long. */
MUST_CHECK int bpf_write(struct graph *graph, const struct decision *root, struct program *program,
			 struct error *err);
