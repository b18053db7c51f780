/* eBPF programs on a cgroup: spelling instructions, loading them, and attaching them. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/vec.h"

#include <linux/bpf.h>

/* The kernel attaches no more programs than this to one hook of one cgroup. */
#define BPF_MAX_ATTACHED 64

struct bpf_code {
	VEC_MEMBERS(struct bpf_insn);
};

struct bpf_attached {
	uint32_t ids[BPF_MAX_ATTACHED];
	uint32_t count;
};

#define INSN(operation, dst, src, offset, value)                                                             \
	((struct bpf_insn){ .code = (operation),                                                             \
			    .dst_reg = (dst),                                                                \
			    .src_reg = (src),                                                                \
			    .off = (int16_t)(offset),                                                        \
			    .imm = (int32_t)(value) })

/* size is BPF_B, BPF_H, BPF_W or BPF_DW. */
#define INSN_LOAD(size, dst, base, offset) INSN(BPF_LDX | BPF_MEM | (size), dst, base, offset, 0)
#define INSN_STORE(size, base, offset, src) INSN(BPF_STX | BPF_MEM | (size), base, src, offset, 0)
/* op is BPF_MOV, BPF_AND, BPF_ADD and so on. */
#define INSN_ALU32(op, dst, value) INSN(BPF_ALU | BPF_K | (op), dst, 0, 0, value)
#define INSN_ALU32_REG(op, dst, src) INSN(BPF_ALU | BPF_X | (op), dst, src, 0, 0)
#define INSN_ALU64(op, dst, value) INSN(BPF_ALU64 | BPF_K | (op), dst, 0, 0, value)
#define INSN_ALU64_REG(op, dst, src) INSN(BPF_ALU64 | BPF_X | (op), dst, src, 0, 0)
/* If the test (BPF_JEQ, BPF_JNE and so on) holds, skips that many instructions. */
#define INSN_JUMP32(test, reg, value, skip) INSN(BPF_JMP32 | BPF_K | (test), reg, 0, skip, value)
#define INSN_JUMP64(test, reg, value, skip) INSN(BPF_JMP | BPF_K | (test), reg, 0, skip, value)
#define INSN_SKIP(skip) INSN(BPF_JMP | BPF_JA, 0, 0, skip, 0)
#define INSN_CALL(helper) INSN(BPF_JMP | BPF_CALL, 0, 0, 0, helper)
#define INSN_EXIT INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* The system call. Gives -1 with errno set. */
MUST_CHECK int bpf_call(enum bpf_cmd command, union bpf_attr *attr);

/* Gives the program's descriptor. The name, of at most 15 characters, is what bpftool shows. */
MUST_CHECK int bpf_load(const char *name, enum bpf_prog_type type, enum bpf_attach_type hook,
			const struct bpf_code *code, struct error *err);

/*
 * The program stays until the cgroup is removed. It runs beside those of the cgroups above and
 * below, and each of them can refuse. cgroup is an open directory of the v2 hierarchy.
 */
MUST_CHECK int bpf_attach(int cgroup, int program, enum bpf_attach_type hook, struct error *err);

/* The programs on this cgroup itself, leaving out those that it inherits. */
MUST_CHECK int bpf_query(int cgroup, enum bpf_attach_type hook, struct bpf_attached *attached,
			 struct error *err);
