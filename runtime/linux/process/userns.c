#include "runtime/linux/process/userns.h"

#include "runtime/base/fd.h"
#include "runtime/linux/process/subprocess.h"

#include <fcntl.h>
#include <unistd.h>

struct map_kind {
	const char *field, *file, *helper;
};

static const struct map_kind uid_kind = { "linux.uidMappings", "uid_map", "newuidmap" };
static const struct map_kind gid_kind = { "linux.gidMappings", "gid_map", "newgidmap" };

static int write_entry(struct arena *arena, pid_t child, const char *entry, const char *text,
		       struct error *err)
{
	return file_put(AT_FDCWD, arena_printf(arena, "/proc/%d/%s", child, entry), text, err);
}

static int run_helper(struct arena *arena, const struct map_kind *kind, const struct id_maps *maps,
		      pid_t child, struct error *err)
{
	struct subprocess command = { .path = kind->helper, .searched = true, .abort_fd = -1 };

	VEC_PUSH(arena, &command.args, kind->helper);
	VEC_PUSH(arena, &command.args, arena_printf(arena, "%d", child));
	EACH(map, *maps) {
		VEC_PUSH(arena, &command.args, arena_printf(arena, "%u", map->container_id));
		VEC_PUSH(arena, &command.args, arena_printf(arena, "%u", map->host_id));
		VEC_PUSH(arena, &command.args, arena_printf(arena, "%u", map->size));
	}
	if (subprocess_run(&command, err) < 0)
		return FAIL_WITHIN(err, "IDs other than your own need %s and a range in /etc/sub%cid",
				   kind->helper, kind->file[0]);
	return 0;
}

static int write_map(struct arena *arena, const struct map_kind *kind, const struct id_maps *maps,
		     uint32_t own_id, pid_t child, struct error *err)
{
	bool only_own = maps->len == 1 && maps->at[0].size == 1 && maps->at[0].host_id == own_id;
	const char *text = id_maps_text(arena, maps);
	int result = maps->len == 0 ? 0 : write_entry(arena, child, kind->file, text, err);

	if (result < 0 && err->code == EPERM && !only_own) {
		result = run_helper(arena, kind, maps, child, err);
	} else if (result < 0 && err->code == EPERM && kind == &gid_kind) {
		/* Without privilege, the price of a group map is that no group can ever be dropped. */
		result = write_entry(arena, child, "setgroups", "deny", err);
		if (result == 0)
			result = write_entry(arena, child, kind->file, text, err);
	}
	return result < 0 ? FAIL_WITHIN(err, "%s", kind->field) : 0;
}

int userns_write_maps(struct arena *arena, const struct spec *spec, pid_t child, struct error *err)
{
	if (write_map(arena, &uid_kind, &spec->uid_maps, geteuid(), child, err) < 0)
		return -1;
	return write_map(arena, &gid_kind, &spec->gid_maps, getegid(), child, err);
}

static int take_id(int (*set_ids)(uid_t, uid_t, uid_t), uint32_t fallback)
{
	return set_ids(0, 0, 0) == 0 ? 0 : errno == EINVAL ? set_ids(fallback, fallback, fallback) : -1;
}

int userns_become_root(const struct user_spec *fallback, struct error *err)
{
	/* Where 0 is not mapped, no change of ID counts as leaving root, so the capabilities stay. */
	if (take_id(setresgid, fallback->gid) < 0)
		return FAIL_ERRNO(err, "linux.gidMappings: neither 0 nor process.user.gid is mapped");
	if (take_id(setresuid, fallback->uid) < 0)
		return FAIL_ERRNO(err, "linux.uidMappings: neither 0 nor process.user.uid is mapped");
	return 0;
}
