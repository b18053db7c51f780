/* An interpreter for the eBPF that sbx writes. It fails the test on an instruction that it does not know. */
#pragma once

#include "cgroup/bpf/bpf.h"

#define EBPF_STACK 512

/* A pointer is an offset into memory. The stack comes first. */
struct ebpf {
	uint64_t reg[MAX_BPF_REG];
	_Alignas(8) uint8_t memory[16 * 1024];
	uint64_t map_value; /* where BPF_PSEUDO_MAP_VALUE points */
	uint64_t (*helper)(struct ebpf *machine, int number);
};

uint64_t ebpf_run(struct ebpf *machine, const struct bpf_code *code, uint64_t context);
