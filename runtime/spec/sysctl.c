/* The "linux.sysctl" object. A container may set only what one of its own namespaces holds. */
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/spec/shapes.h"

/* Each is a file, or a directory with all that is beneath it. */
static const struct {
	const char *path;
	enum namespace_type type;
} namespaced[] = {
	{ "net", NS_NET },
	{ "user", NS_USER },
	{ "fs/mqueue", NS_IPC },
	{ "kernel/msgmax", NS_IPC },
	{ "kernel/msgmnb", NS_IPC },
	{ "kernel/msgmni", NS_IPC },
	{ "kernel/msg_next_id", NS_IPC },
	{ "kernel/sem", NS_IPC },
	{ "kernel/sem_next_id", NS_IPC },
	{ "kernel/shmall", NS_IPC },
	{ "kernel/shmmax", NS_IPC },
	{ "kernel/shmmni", NS_IPC },
	{ "kernel/shm_next_id", NS_IPC },
	{ "kernel/shm_rmid_forced", NS_IPC },
	{ "kernel/domainname", NS_UTS },
	{ "kernel/hostname", NS_UTS },
};

/* As in sysctl.d(5), the first separator decides: net.ipv4.conf.eth0/1.forwarding names eth0.1. */
const char *sysctl_path(struct arena *arena, const char *name)
{
	if (name[strcspn(name, "./")] != '.')
		return name;

	char *path = arena_strdup(arena, name);
	for (char *next = strpbrk(path, "./"); next; next = strpbrk(next + 1, "./"))
		*next = *next == '.' ? '/' : '.';
	return path;
}

enum namespace_type sysctl_namespace(struct arena *arena, const char *name)
{
	const char *path = sysctl_path(arena, name);

	for (size_t i = 0; i < ARRAY_LEN(namespaced); i++)
		if (path_within(path, namespaced[i].path))
			return namespaced[i].type;
	return NS_TYPES;
}

static int check_sysctl(void *value, struct place at)
{
	AUTO_ARENA struct arena scratch = { 0 };
	const char *name = ((const struct pair *)value)->key;
	const char *path = sysctl_path(&scratch, name);

	if (!text_equal(path_clean(&scratch, path) + 1, path))
		return REFUSE(at, "no part of the name may be empty, \".\" or \"..\"");
	if (sysctl_namespace(&scratch, name) == NS_TYPES)
		return REFUSE(at, "belongs to no namespace, so it would change the host");
	return 0;
}

const struct shape sysctls_shape = MAP(A(PAIR(line_shape, .check = check_sysctl)));

static bool conflict(const char *field, const struct pair *sysctl, const char *path, struct arena *arena)
{
	return field && text_equal(sysctl_path(arena, sysctl->key), path) &&
	       !text_equal(field, sysctl->value);
}

int check_sysctl_namespaces(const struct spec *spec, struct place root)
{
	EACH(sysctl, spec->sysctls) {
		AUTO_ARENA struct arena scratch = { 0 };
		enum namespace_type type = sysctl_namespace(&scratch, sysctl->key);

		if (!spec->namespaces[type].present)
			return FAIL(root.err,
				    "linux.sysctl.%.200s: needs an entry \"%s\" in linux.namespaces",
				    sysctl->key, namespace_name(type));
		if (conflict(spec->hostname, sysctl, "kernel/hostname", &scratch) ||
		    conflict(spec->domainname, sysctl, "kernel/domainname", &scratch))
			return FAIL(root.err, "linux.sysctl.%s: differs from the config's field of that name",
				    sysctl->key);
	}
	return 0;
}
