#include "runtime/linux/mount/filesystem.h"

#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/linux/mount/api.h"
#include "runtime/plan/mount_parameters.h"

struct context {
	struct arena *arena;
	const struct mount_step *step;
	int fd;
	VEC(int) directories; /* held open for the values that name them */
};

static void context_close(struct context *context)
{
	close_fd(&context->fd);
	EACH(directory, context->directories)
		close_fd(directory);
}

/* Each read gives one line of the log; an error starts with "e ". */
static int context_fail(const struct context *context, const char *action, const char *object,
			struct error *err)
{
	char line[512];
	int code = errno;
	ssize_t length;

	while ((length = read(context->fd, line, sizeof(line) - 1)) > 0) {
		line[length] = '\0';
		line[strcspn(line, "\n")] = '\0';
		if (text_after(line, "e "))
			return FAIL_CODE(err, code, "%s %s (%s)", action, object, line + 2);
	}
	return FAIL_CODE(err, code, "%s %s", action, object);
}

/* An overlay's directory whose path is too long for a value is named by a descriptor. */
static const char *shorten(struct context *context, const char *path)
{
	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return NULL;
	VEC_PUSH(context->arena, &context->directories, directory);
	return arena_printf(context->arena, "/proc/self/fd/%d", directory);
}

static int context_set(struct context *context, const char *key, const char *value, struct error *err)
{
	if (value && strlen(value) > MOUNT_VALUE_MAX) {
		if (!text_equal(context->step->type, "overlay"))
			return FAIL(err, "%s: the kernel takes at most %d bytes", key, MOUNT_VALUE_MAX);
		if (!(value = shorten(context, value)))
			return FAIL_ERRNO(err, "option %s", key);
	}
	if (sys_fsconfig(context->fd, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, key, value) < 0) {
		context_fail(context, "option", key, err);
		/* SELinux logs no reason, and the config has this option under another name. */
		return value && text_equal(key, "context")
			       ? FAIL_WITHIN(err, "linux.mountLabel \"%s\"", value)
			       : -1;
	}
	return 0;
}

static int context_set_all(struct context *context, struct error *err)
{
	EACH(parameter, context->step->parameters)
		if (context_set(context, parameter->key, parameter->value, err) < 0)
			return -1;
	return 0;
}

int filesystem_create(struct arena *arena, const struct mount_step *step, struct error *err)
{
	__attribute__((cleanup(context_close))) struct context context = { arena, step,
									   sys_fsopen(step->type) };
	int mount;

	if (context.fd < 0 && errno == ENODEV)
		return FAIL(err, "this kernel has no file system of type \"%s\"", step->type);
	if (context.fd < 0)
		return FAIL_ERRNO(err, "mount %s", step->type);
	if (!text_empty(step->source) && context_set(&context, "source", step->source, err) < 0)
		return -1;
	if (context_set_all(&context, err) < 0)
		return -1;
	if (sys_fsconfig(context.fd, FSCONFIG_CMD_CREATE, NULL, NULL) < 0 ||
	    (mount = sys_fsmount(context.fd, (unsigned)step->top.attr_set)) < 0)
		return context_fail(&context, "mount", step->type, err);
	return mount;
}

int filesystem_reconfigure(struct arena *arena, int mount, const struct mount_step *step, struct error *err)
{
	__attribute__((cleanup(context_close))) struct context context = { arena, step, sys_fspick(mount) };

	if (context.fd < 0)
		return FAIL_ERRNO(err, "remount %s", step->destination);
	if (context_set_all(&context, err) < 0)
		return -1;
	if (sys_fsconfig(context.fd, FSCONFIG_CMD_RECONFIGURE, NULL, NULL) < 0)
		return context_fail(&context, "remount", step->destination, err);
	return 0;
}
