/*
 * The inside of struct cgroup: one directory in each hierarchy. v2 is the case of a single hierarchy.
 *
 * A directory is the container's only while it bears the container's claim, a random token in an
 * extended attribute. The token is recorded first and the attribute can be created only once, so of
 * two containers with one path one wins, and neither a crash nor a reused name misdirects a kill.
 */
#pragma once

#include "cgroup/cgroup.h"
#include "cgroup/files.h"
#include "cgroup/limits/settings.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define CGROUP_LEAF "container"

struct hierarchy {
	const char *name;     /* its directory in CGROUP_MOUNT; empty on a pure v2 host */
	const char *options;  /* as v1 mount options; NULL for v2 */
	const char *own;      /* the caller's cgroup; known only from locate */
	const char *path;     /* the container's cgroup, from the hierarchy's root */
	unsigned controllers; /* of a v1 hierarchy */
	bool joined;          /* from creation on; an update may join the others */
	bool borrowed;        /* a directory to join and no more, without a claim */
	int dir;              /* -1 until it is opened */
};

struct cgroup {
	struct arena *arena;
	enum cgroup_version version;       /* where the controllers are */
	VEC(struct hierarchy) hierarchies; /* v2 first; none if the cgroup is absent */
	const char *token;
	const char *unit; /* the systemd scope, or NULL */
	bool user_bus;
	bool nested;   /* each path ends in CGROUP_LEAF, and its parent is this container's too */
	bool is_child; /* of a container's. If that has gone, nothing may make it again */
	bool rootless, best_effort;
	int mount; /* CGROUP_MOUNT; -1 until it is opened */

	/* Known only from locate. */
	bool is_new, disabled;
	unsigned wanted; /* the v2 controllers to enable */
	struct settings settings;
	struct strings unenforced;
	struct scope *scope;

	/* The compiled device rules: one of these. */
	struct pairs device_writes;
	int device_program;
	bool devices_waived;
};

struct cgroup *cgroup_new(struct arena *arena);
MUST_CHECK int cgroup_mount_fd(struct cgroup *cgroup, struct error *err);

/* The hierarchy that has a controller's files, or NULL. CONTROLLER_NONE finds that of v2. */
struct hierarchy *hierarchy_with(const struct cgroup *cgroup, enum controller controller);

/* A cgroup of the hierarchy, or with a file's name that file, as a path from CGROUP_MOUNT. */
const char *hierarchy_locate(const struct cgroup *cgroup, const struct hierarchy *hierarchy, const char *path,
			     const char *file);
const char *hierarchy_host_path(const struct cgroup *cgroup, const struct hierarchy *hierarchy);

/*
 * The container's directory, which the cgroup keeps open. Fails with the code ENOENT if there is none,
 * ENODATA if nobody has claimed it, and EEXIST if it is another's: the cases of hierarchy_is_lost.
 */
MUST_CHECK int hierarchy_open(struct cgroup *cgroup, struct hierarchy *hierarchy, struct error *err);
bool hierarchy_is_lost(const struct error *err);
/* The directory with a controller's files, or -1 if the container has none. */
int cgroup_dir(struct cgroup *cgroup, enum controller controller);

/* Makes the directory, or takes over one that is vacant, and claims it. */
MUST_CHECK int hierarchy_claim(struct cgroup *cgroup, struct hierarchy *hierarchy, struct error *err);
