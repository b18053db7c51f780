#include "runtime/linux/rdt.h"

#include "runtime/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define RESCTRL "/sys/fs/resctrl"
#define MAX_SCHEMATA_BYTES ((size_t)1024 * 1024)

/* Links in the state directory to the groups that are the container's own. */
#define GROUP_NOTE "rdt-group"
#define MONITOR_NOTE "rdt-monitor"

static const char *group_path(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id)
{
	return arena_printf(arena, RESCTRL "/%s", text_empty(rdt->clos_id) ? id : rdt->clos_id);
}

static const char *monitor_path(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id)
{
	return arena_printf(arena, "%s/mon_groups/%s", group_path(arena, rdt, id), id);
}

static int write_lines(struct arena *arena, const char *group, const struct strings *lines, struct error *err)
{
	EACH(line, *lines)
		if (file_put(AT_FDCWD, arena_printf(arena, "%s/schemata", group),
			     arena_printf(arena, "%s\n", *line), err) < 0)
			return -1;
	return 0;
}

/* In the order that the spec demands. */
static struct strings schema_lines(struct arena *arena, const struct intel_rdt_spec *rdt)
{
	struct strings lines = { 0 };

	if (!text_empty(rdt->l3_cache_schema))
		VEC_PUSH(arena, &lines, rdt->l3_cache_schema);
	if (!text_empty(rdt->mem_bw_schema))
		VEC_PUSH(arena, &lines, rdt->mem_bw_schema);
	EACH(line, rdt->schemata)
		VEC_PUSH(arena, &lines, *line);
	return lines;
}

/* "L3:0=07F;1=ff" gives "L3 0 7F" and "L3 1 ff". */
static struct strings schema_values(struct arena *arena, const char *text)
{
	struct strings lines = text_split(arena, text, "\n"), values = { 0 };

	EACH(line, lines) {
		struct strings words = text_split(arena, *line, " :;=");

		for (size_t i = 1; i < words.len; i += 2) {
			const char *value = i + 1 < words.len ? words.at[i + 1] : "missing";

			VEC_PUSH(arena, &values,
				 arena_printf(arena, "%s %s %s", words.at[0], words.at[i],
					      value + strspn(value, "0x")));
		}
	}
	return values;
}

bool rdt_schemata_hold(struct arena *arena, const char *schemata, const char *lines)
{
	struct strings present = schema_values(arena, schemata), wanted = schema_values(arena, lines);

	EACH(value, wanted) {
		bool found = false;

		EACH(other, present)
			found |= strcasecmp(*value, *other) == 0;
		if (!found)
			return false;
	}
	return true;
}

/* A named class is shared, so one that exists is compared and never changed. */
static int use_class(struct arena *arena, const char *group, const struct strings *lines, struct error *err)
{
	struct bytes schemata;

	if (lines->len == 0)
		return access(group, F_OK) < 0 ? FAIL_ERRNO(err, "closID: %s", group) : 0;
	if (mkdir(group, 0755) == 0) {
		if (write_lines(arena, group, lines, err) == 0)
			return 0;
		rmdir(group);
		return -1;
	}
	if (errno != EEXIST)
		return FAIL_ERRNO(err, "closID: make %s", group);
	if (file_read(arena, AT_FDCWD, arena_printf(arena, "%s/schemata", group), MAX_SCHEMATA_BYTES,
		      &schemata, err) < 0)
		return -1;
	EACH(line, *lines)
		if (!rdt_schemata_hold(arena, schemata.data, *line))
			return FAIL(err, "closID: %s exists, and its schemata differ from \"%s\"", group,
				    *line);
	return 0;
}

static int make_own(const char *path, int state_dir, const char *note, struct error *err)
{
	if (access(path, F_OK) == 0)
		return FAIL_CODE(err, EEXIST, "make %s", path);
	if (symlinkat(path, state_dir, note) < 0)
		return FAIL_ERRNO(err, "write %s", note);
	if (mkdir(path, 0755) == 0)
		return 0;
	error_set(err, errno, "make %s", path);
	unlinkat(state_dir, note, 0);
	return -1;
}

static int make_groups(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id, int state_dir,
		       struct error *err)
{
	const char *group = group_path(arena, rdt, id);
	struct strings lines = schema_lines(arena, rdt);
	struct statfs status;

	if (statfs(RESCTRL, &status) < 0 || status.f_type != RDTGROUP_SUPER_MAGIC)
		return FAIL(err, "this host has no resctrl file system mounted on " RESCTRL);
	if (!text_empty(rdt->clos_id)) {
		if (use_class(arena, group, &lines, err) < 0)
			return -1;
	} else if (make_own(group, state_dir, GROUP_NOTE, err) < 0 ||
		   write_lines(arena, group, &lines, err) < 0) {
		return -1;
	}
	return rdt->monitoring ? make_own(monitor_path(arena, rdt, id), state_dir, MONITOR_NOTE, err) : 0;
}

int rdt_create(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id, int state_dir,
	       struct error *err)
{
	return rdt && make_groups(arena, rdt, id, state_dir, err) < 0 ? FAIL_WITHIN(err, "linux.intelRdt")
								      : 0;
}

static int add_task(struct arena *arena, const char *group, pid_t pid, struct error *err)
{
	if (file_put(AT_FDCWD, arena_printf(arena, "%s/tasks", group), arena_printf(arena, "%d", pid), err) <
	    0)
		return FAIL_WITHIN(err, "linux.intelRdt");
	return 0;
}

int rdt_assign(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id, pid_t pid,
	       struct error *err)
{
	if (!rdt)
		return 0;
	if (add_task(arena, group_path(arena, rdt, id), pid, err) < 0)
		return -1;
	return rdt->monitoring ? add_task(arena, monitor_path(arena, rdt, id), pid, err) : 0;
}

int rdt_update(struct arena *arena, const struct intel_rdt_spec *rdt, const char *id,
	       const struct intel_rdt_spec *change, struct error *err)
{
	struct strings lines = schema_lines(arena, change);

	if (!rdt)
		return FAIL(err, "linux.intelRdt: the container was created without it");
	if (!text_empty(rdt->clos_id))
		return FAIL(err, "linux.intelRdt: other containers may share the class %s", rdt->clos_id);
	return write_lines(arena, group_path(arena, rdt, id), &lines, err) < 0
		       ? FAIL_WITHIN(err, "linux.intelRdt")
		       : 0;
}

static int remove_noted(int state_dir, const char *note, struct error *err)
{
	char path[PATH_MAX] = "";

	if (readlinkat(state_dir, note, path, sizeof(path) - 1) < 0)
		return errno == ENOENT ? 0 : FAIL_ERRNO(err, "read %s", note);
	return rmdir(path) < 0 && errno != ENOENT ? FAIL_ERRNO(err, "remove %s", path) : 0;
}

int rdt_destroy(int state_dir, struct error *err)
{
	return remove_noted(state_dir, MONITOR_NOTE, err) < 0 ? -1 : remove_noted(state_dir, GROUP_NOTE, err);
}
