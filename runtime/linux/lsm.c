#include "runtime/linux/lsm.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/linux/procfs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool starts_with(const char *path, const char *expected)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[16] = { 0 };

	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && text_after(text, expected);
}

bool apparmor_enabled(void)
{
	return starts_with("/sys/module/apparmor/parameters/enabled", "Y");
}

bool selinux_enabled(void)
{
	struct statfs filesystem;

	/* Until a policy is loaded, every process is "kernel" and any label is accepted. */
	return statfs("/sys/fs/selinux", &filesystem) == 0 && (uint32_t)filesystem.f_type == SELINUX_MAGIC &&
	       !starts_with("/proc/self/attr/current", "kernel");
}

int lsm_choose(const struct process_spec *process, struct lsm_labels *labels, struct error *err)
{
	*labels = (struct lsm_labels){ process->apparmor_profile, process->selinux_label };
	if (labels->apparmor && !apparmor_enabled()) {
		if (!text_equal(labels->apparmor, "unconfined"))
			return FAIL(err,
				    "process.apparmorProfile: cannot apply \"%s\": AppArmor is not enabled "
				    "on this host",
				    labels->apparmor);
		labels->apparmor = NULL;
	}
	if (labels->selinux && !selinux_enabled())
		return FAIL(err,
			    "process.selinuxLabel: cannot apply \"%s\": SELinux is not enabled on this host",
			    labels->selinux);
	return 0;
}

int lsm_label_next_exec(struct arena *arena, int procfs, const struct lsm_labels *labels, struct error *err)
{
	if (labels->apparmor && procfs_write(procfs, "thread-self/attr/apparmor/exec",
					     arena_printf(arena, "exec %s", labels->apparmor), err) < 0)
		/* Engines would read "no such file" as a missing program. */
		return err->code == ENOENT
			       ? FAIL(err, "process.apparmorProfile: \"%s\" is not loaded", labels->apparmor)
			       : FAIL_WITHIN(err, "process.apparmorProfile");
	if (labels->selinux && (procfs_write(procfs, "thread-self/attr/exec", labels->selinux, err) < 0 ||
				procfs_write(procfs, "thread-self/attr/keycreate", labels->selinux, err) < 0))
		return FAIL_WITHIN(err, "process.selinuxLabel");
	return 0;
}
