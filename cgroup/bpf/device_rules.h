/*
 * Device rules as the kernel takes them. For each kind of access, the last rule that matches
 * decides, and with none it is denied. Nothing here touches the host.
 */
#pragma once

#include "cgroup/bpf/bpf.h"
#include "cgroup/limits.h"

/* A program of the type BPF_PROG_TYPE_CGROUP_DEVICE. */
struct bpf_code device_program(struct arena *arena, const struct device_rules *rules);

/*
 * The writes for v1: pairs of a file and a line. v1 has one default and a list of exceptions to it,
 * so this fails for rules that take back only a part of an earlier exception.
 */
MUST_CHECK int device_list(struct arena *arena, const struct device_rules *rules, struct pairs *writes,
			   struct error *err);
