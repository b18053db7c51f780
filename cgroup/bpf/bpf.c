#include "cgroup/bpf/bpf.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel refuses an attribute with any unused byte set, and an initializer clears only one member. */
static void clear(union bpf_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
}

int bpf_call(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

int bpf_load(const char *name, enum bpf_prog_type type, enum bpf_attach_type hook,
	     const struct bpf_code *code, struct error *err)
{
	union bpf_attr attr;
	int program;

	clear(&attr);
	attr.prog_type = type;
	attr.expected_attach_type = hook;
	attr.insns = (uintptr_t)code->at;
	attr.insn_cnt = (uint32_t)code->len;
	attr.license = (uintptr_t) "";
	memcpy(attr.prog_name, name, strnlen(name, sizeof(attr.prog_name) - 1));

	/* The verifier gives up with EAGAIN when a signal arrives. */
	do
		program = bpf_call(BPF_PROG_LOAD, &attr);
	while (program < 0 && errno == EAGAIN);
	return program < 0 ? FAIL_ERRNO(err, "load the eBPF program %s", name) : program;
}

int bpf_attach(int cgroup, int program, enum bpf_attach_type hook, struct error *err)
{
	union bpf_attr attr;

	clear(&attr);
	attr.target_fd = (uint32_t)cgroup;
	attr.attach_bpf_fd = (uint32_t)program;
	attr.attach_type = hook;
	attr.attach_flags = BPF_F_ALLOW_MULTI;
	if (bpf_call(BPF_PROG_ATTACH, &attr) < 0)
		return FAIL_ERRNO(err, "attach an eBPF program to the cgroup");
	return 0;
}

int bpf_query(int cgroup, enum bpf_attach_type hook, struct bpf_attached *attached, struct error *err)
{
	union bpf_attr attr;

	clear(&attr);
	attr.query.target_fd = (uint32_t)cgroup;
	attr.query.attach_type = hook;
	attr.query.prog_ids = (uintptr_t)attached->ids;
	attr.query.prog_cnt = BPF_MAX_ATTACHED;
	if (bpf_call(BPF_PROG_QUERY, &attr) < 0)
		return FAIL_ERRNO(err, "list the cgroup's eBPF programs");
	attached->count = attr.query.prog_cnt;
	return 0;
}
