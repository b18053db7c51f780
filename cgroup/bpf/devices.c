/* Imposing device rules: through the files of v1 where there are any, else as an eBPF program. */
#include "cgroup/bpf/device_rules.h"
#include "cgroup/hierarchy.h"
#include "runtime/base/fd.h"
#include "runtime/base/text.h"

#include <fcntl.h>

/* The kernel searches all of a v1 list for each line that is added. */
#define SHORT_LIST 8192

static int write_list(struct cgroup *cgroup, struct hierarchy *hierarchy, const struct pairs *writes,
		      struct error *err)
{
	AUTO_CLOSE int fd = -1;

	if (hierarchy_open(cgroup, hierarchy, err) < 0)
		return -1;
	EACH(line, *writes) {
		if (line == writes->at || !text_equal(line->key, line[-1].key)) {
			close_fd(&fd);
			fd = openat(hierarchy->dir, line->key, O_WRONLY | O_CLOEXEC);
		}
		if (fd < 0 || write_all(fd, line->value, strlen(line->value)) < 0)
			return FAIL_ERRNO(err, "write \"%s\" to %s", line->value, line->key);
	}
	return 0;
}

static int compile(struct cgroup *cgroup, const struct device_rules *rules, struct error *err)
{
	bool has_v1 = cgroup->version == CGROUP_V1 && hierarchy_with(cgroup, CONTROLLER_DEVICES);
	bool has_v2 = hierarchy_with(cgroup, CONTROLLER_NONE);

	if (has_v1 && device_list(cgroup->arena, rules, &cgroup->device_writes, err) == 0 &&
	    (cgroup->device_writes.len <= SHORT_LIST || !has_v2))
		return 0;
	if (!has_v2)
		return has_v1 ? -1
			      : FAIL_CODE(err, EPERM, "the container has no cgroup that controls devices");

	struct bpf_code code = device_program(cgroup->arena, rules);
	cgroup->device_program =
		bpf_load("sbx_devices", BPF_PROG_TYPE_CGROUP_DEVICE, BPF_CGROUP_DEVICE, &code, err);
	return cgroup->device_program;
}

static int impose(struct cgroup *cgroup, struct error *err)
{
	AUTO_CLOSE int program = take_fd(&cgroup->device_program);

	if (program < 0)
		return write_list(cgroup, hierarchy_with(cgroup, CONTROLLER_DEVICES), &cgroup->device_writes,
				  err);

	int dir = hierarchy_open(cgroup, hierarchy_with(cgroup, CONTROLLER_NONE), err);
	return dir < 0 ? -1 : bpf_attach(dir, program, BPF_CGROUP_DEVICE, err);
}

/* Only the host's root may filter devices. Another user can neither make one nor open more than before. */
static int judge_failure(struct cgroup *cgroup, struct error *err)
{
	cgroup->devices_waived = cgroup->rootless && (err->code == EPERM || err->code == EACCES);
	return cgroup->devices_waived ? 0 : FAIL_WITHIN(err, "linux.resources.devices");
}

int cgroup_compile_devices(struct cgroup *cgroup, const struct device_rules *rules, struct error *err)
{
	cgroup->devices_waived = !cgroup_present(cgroup) && (cgroup->best_effort || cgroup->disabled);
	return cgroup->devices_waived || compile(cgroup, rules, err) >= 0 ? 0 : judge_failure(cgroup, err);
}

int cgroup_restrict_devices(struct cgroup *cgroup, struct error *err)
{
	if (cgroup->devices_waived)
		return 0;
	if (cgroup->device_program < 0 && cgroup->device_writes.len == 0)
		return FAIL(err, "the device rules have not been compiled");
	return impose(cgroup, err) == 0 ? 0 : judge_failure(cgroup, err);
}
