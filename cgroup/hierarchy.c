#include "cgroup/hierarchy.h"

#include "cgroup/names.h"
#include "cgroup/tree.h"
#include "runtime/base/fd.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define CLAIM "user.sbx.claim"
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct cgroup *cgroup_new(struct arena *arena)
{
	struct cgroup *cgroup = ARENA_NEW(arena, struct cgroup);

	*cgroup = (struct cgroup){ .arena = arena, .version = CGROUP_V2, .mount = -1, .device_program = -1 };
	return cgroup;
}

bool cgroup_present(const struct cgroup *cgroup)
{
	return cgroup->hierarchies.len > 0;
}

void cgroup_close(struct cgroup *cgroup)
{
	EACH(hierarchy, cgroup->hierarchies)
		close_fd(&hierarchy->dir);
	close_fd(&cgroup->mount);
	close_fd(&cgroup->device_program);
}

int cgroup_mount_fd(struct cgroup *cgroup, struct error *err)
{
	if (cgroup->mount < 0)
		cgroup->mount = open(CGROUP_MOUNT, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return cgroup->mount < 0 ? FAIL_ERRNO(err, CGROUP_MOUNT) : cgroup->mount;
}

struct hierarchy *hierarchy_with(const struct cgroup *cgroup, enum controller controller)
{
	bool in_v2 = cgroup->version == CGROUP_V2 || controller == CONTROLLER_NONE;

	EACH(hierarchy, cgroup->hierarchies)
		if (in_v2 ? !hierarchy->options : (hierarchy->controllers & controller) != 0)
			return hierarchy;
	return NULL;
}

const char *hierarchy_locate(const struct cgroup *cgroup, const struct hierarchy *hierarchy, const char *path,
			     const char *file)
{
	return arena_printf(cgroup->arena, "%s%s%s%s", *hierarchy->name ? hierarchy->name : ".", path,
			    file ? "/" : "", file ? file : "");
}

const char *hierarchy_host_path(const struct cgroup *cgroup, const struct hierarchy *hierarchy)
{
	return arena_printf(cgroup->arena, CGROUP_MOUNT "%s%s%s", *hierarchy->name ? "/" : "",
			    hierarchy->name, hierarchy->path);
}

/* Gives 0, or the code that hierarchy_open fails with. */
static int check_claim(const struct cgroup *cgroup, int dir)
{
	char token[64] = "";

	if (fgetxattr(dir, CLAIM, token, sizeof(token) - 1) < 0)
		return errno == ERANGE ? EEXIST : errno;
	return text_equal(token, cgroup->token) ? 0 : EEXIST;
}

int hierarchy_open(struct cgroup *cgroup, struct hierarchy *hierarchy, struct error *err)
{
	if (hierarchy->dir >= 0)
		return hierarchy->dir;
	if (cgroup_mount_fd(cgroup, err) < 0)
		return -1;

	AUTO_CLOSE int dir = openat(cgroup->mount, hierarchy_locate(cgroup, hierarchy, hierarchy->path, NULL),
				    DIRECTORY_FLAGS);
	int code = dir < 0 ? errno : 0;

	if (code == 0 && !hierarchy->borrowed)
		code = check_claim(cgroup, dir);
	if (code == ENOTDIR || code == ENAMETOOLONG)
		code = ENOENT;
	if (code != 0)
		return FAIL_CODE(err, code, "open the container's cgroup %s",
				 hierarchy_host_path(cgroup, hierarchy));
	hierarchy->dir = take_fd(&dir);
	return hierarchy->dir;
}

bool hierarchy_is_lost(const struct error *err)
{
	return err->code == ENOENT || err->code == ENODATA || err->code == EEXIST;
}

int cgroup_dir(struct cgroup *cgroup, enum controller controller)
{
	struct hierarchy *hierarchy = hierarchy_with(cgroup, controller);
	struct error ignored;

	return hierarchy && !hierarchy->borrowed ? hierarchy_open(cgroup, hierarchy, &ignored) : -1;
}

int cgroup_unified_fd(struct cgroup *cgroup)
{
	return cgroup_dir(cgroup, CONTROLLER_NONE);
}

/* A v1 cpuset starts with no CPUs and no memory nodes, and nothing can join it until it has both. */
static int fill_cpuset(struct cgroup *cgroup, const struct hierarchy *hierarchy, const char *file,
		       struct error *err)
{
	struct strings lineage = cgroup_lineage(cgroup->arena, hierarchy->path);
	struct cgroup_text inherited = { "" }, own;

	EACH(path, lineage) {
		const char *location = hierarchy_locate(cgroup, hierarchy, *path, file);

		if (!cgroup_read(cgroup->mount, location, &own))
			return FAIL_ERRNO(err, "read " CGROUP_MOUNT "/%s", location);
		if (own.text[0] != '\n')
			inherited = own;
		else if (file_put(cgroup->mount, location, inherited.text, err) < 0)
			return -1;
	}
	return 0;
}

static int check_vacant(int dir, struct error *err)
{
	if (fgetxattr(dir, CLAIM, NULL, 0) >= 0)
		return FAIL(err, "it belongs to another container");
	if (tree_has_processes(dir, "cgroup.procs") || tree_has_children(dir))
		return FAIL(err, "it is in use: it holds processes or other cgroups");
	return 0;
}

/* The first process would stop there for good, and sbx wait for it. A frozen ancestor shows here too. */
static int check_thawed(const struct hierarchy *hierarchy, int dir, struct error *err)
{
	struct cgroup_text state;
	bool frozen = hierarchy->options ? (hierarchy->controllers & CONTROLLER_FREEZER) &&
						   cgroup_read(dir, "freezer.state", &state) &&
						   !text_after(state.text, "THAWED")
					 : cgroup_number(dir, "cgroup.events", "frozen").value == 1;

	return frozen ? FAIL_PLAINLY(err, EBUSY,
				     "container's cgroup unexpectedly frozen: thaw it, or the one above it "
				     "that is frozen")
		      : 0;
}

static int open_and_claim(struct cgroup *cgroup, const struct hierarchy *hierarchy, const char *location,
			  bool is_fresh, struct error *err)
{
	AUTO_CLOSE int dir = is_fresh ? openat(cgroup->mount, location, DIRECTORY_FLAGS)
				      : directory_ensure(cgroup->mount, location, 0755, err);

	if (dir < 0 && is_fresh)
		return FAIL_ERRNO(err, "open it");
	if (dir < 0 || (!is_fresh && check_vacant(dir, err) < 0) ||
	    (cgroup->is_new && check_thawed(hierarchy, dir, err) < 0))
		return -1;
	if (fsetxattr(dir, CLAIM, cgroup->token, strlen(cgroup->token), XATTR_CREATE) < 0)
		return errno == EEXIST ? FAIL(err, "it belongs to another container")
				       : FAIL_ERRNO(err, "claim it");
	return take_fd(&dir);
}

static int make_and_claim(struct cgroup *cgroup, struct hierarchy *hierarchy, struct error *err)
{
	const char *location = hierarchy_locate(cgroup, hierarchy, hierarchy->path, NULL);
	bool made = mkdirat(cgroup->mount, location, 0755) == 0;

	if (!made && errno == EROFS)
		return FAIL_ERRNO(err, "mkdir (`sbx doctor` says what to change)");
	if (!made && (cgroup->is_child || (errno != EEXIST && errno != ENOENT)))
		return FAIL_ERRNO(err, "mkdir");

	bool existed = !made && errno == EEXIST;
	hierarchy->dir = open_and_claim(cgroup, hierarchy, location, made, err);
	if (hierarchy->dir < 0) {
		/* Without a claim, nothing would know it for this container's later on. */
		if (!existed && err->code != 0)
			unlinkat(cgroup->mount, location, AT_REMOVEDIR);
		return -1;
	}
	if (!(hierarchy->controllers & CONTROLLER_CPUSET))
		return 0;
	if (fill_cpuset(cgroup, hierarchy, "cpuset.cpus", err) < 0)
		return -1;
	return fill_cpuset(cgroup, hierarchy, "cpuset.mems", err);
}

int hierarchy_claim(struct cgroup *cgroup, struct hierarchy *hierarchy, struct error *err)
{
	if (cgroup_mount_fd(cgroup, err) < 0 || make_and_claim(cgroup, hierarchy, err) < 0)
		return FAIL_WITHIN(err, "make the cgroup %s", hierarchy_host_path(cgroup, hierarchy));
	return 0;
}
