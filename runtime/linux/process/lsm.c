#include "runtime/linux/process/lsm.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"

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
