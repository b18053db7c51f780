/* Imposing device rules: through the files of v1 where there are any, else as an eBPF program. */
#include "cgroup/device_rules.h"
#include "cgroup/hierarchy.h"
#include "runtime/base/fd.h"
#include "runtime/base/text.h"

#include <fcntl.h>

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

static int attach_program(struct cgroup *cgroup, struct hierarchy *unified, const struct device_rules *rules,
			  struct error *err)
{
	struct bpf_code code = device_program(cgroup->arena, rules);
	AUTO_CLOSE int program =
		bpf_load("sbx_devices", BPF_PROG_TYPE_CGROUP_DEVICE, BPF_CGROUP_DEVICE, &code, err);

	if (program < 0 || hierarchy_open(cgroup, unified, err) < 0)
		return -1;
	return bpf_attach(unified->dir, program, BPF_CGROUP_DEVICE, err);
}

static int impose(struct cgroup *cgroup, const struct device_rules *rules, struct error *err)
{
	struct hierarchy *v1 =
		cgroup->version == CGROUP_V1 ? hierarchy_with(cgroup, CONTROLLER_DEVICES) : NULL;
	struct hierarchy *unified = hierarchy_with(cgroup, CONTROLLER_NONE);
	struct pairs writes;

	if (v1 && device_list(cgroup->arena, rules, &writes, err) == 0)
		return write_list(cgroup, v1, &writes, err);
	if (unified)
		return attach_program(cgroup, unified, rules, err);
	return v1 ? -1 : FAIL_CODE(err, EPERM, "the container has no cgroup that controls devices");
}

int cgroup_restrict_devices(struct cgroup *cgroup, const struct device_rules *rules, struct error *err)
{
	if (!cgroup_present(cgroup) && (cgroup->rootless || cgroup->best_effort || cgroup->disabled))
		return 0;
	if (impose(cgroup, rules, err) == 0)
		return 0;
	/* Only the host's root may filter devices. Another user can neither make one nor open more than
	 * before. */
	if (cgroup->rootless && (err->code == EPERM || err->code == EACCES))
		return 0;
	return FAIL_WITHIN(err, "linux.resources.devices");
}
