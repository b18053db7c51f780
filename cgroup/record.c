#include "cgroup/record.h"

#include "cgroup/names.h"
#include "runtime/base/json_write.h"
#include "runtime/base/text.h"

#include <inttypes.h>

#define RECORD_FILE "cgroup"
#define RECORD_VERSION 1
#define MAX_RECORD_BYTES ((size_t)256 * 1024)

struct bytes record_write(const struct cgroup *cgroup)
{
	struct json_writer *out = json_writer_new(cgroup->arena, JSON_ONE_LINE);

	json_open_object(out, NULL);
	json_put_u64(out, "version", RECORD_VERSION);
	json_put_string(out, "claim", cgroup->token);
	json_put_bool(out, "v2", cgroup->version == CGROUP_V2);
	json_put_bool(out, "nested", cgroup->nested);
	json_put_string(out, "unit", cgroup->unit);
	json_put_bool(out, "userBus", cgroup->user_bus);
	json_open_array(out, "hierarchies");
	EACH(hierarchy, cgroup->hierarchies) {
		json_open_object(out, NULL);
		json_put_string(out, "name", hierarchy->name);
		json_put_string(out, "options", hierarchy->options);
		json_put_string(out, "path", hierarchy->path);
		json_put_bool(out, "joined", hierarchy->joined);
		json_close_object(out);
	}
	json_close_array(out);
	json_close_object(out);
	return json_writer_finish(out);
}

static int parse_hierarchy(struct cgroup *cgroup, const struct json *node, struct error *err)
{
	struct hierarchy *hierarchy = VEC_ADD(cgroup->arena, &cgroup->hierarchies);
	const char *path = "";

	hierarchy->dir = -1;
	if (json_string(json_get(node, "name"), &hierarchy->name, err) < 0 ||
	    json_string(json_get(node, "options"), &hierarchy->options, err) < 0 ||
	    json_string(json_get(node, "path"), &path, err) < 0 ||
	    json_bool(json_get(node, "joined"), &hierarchy->joined, err) < 0 ||
	    cgroup_path_below(cgroup->arena, "", path, &hierarchy->path, err) < 0)
		return -1;
	if (!hierarchy->name || hierarchy->name[0] == '.' || strchr(hierarchy->name, '/'))
		return JSON_FAIL(node, err, "expected the name of a hierarchy");
	hierarchy->controllers = hierarchy->options ? controllers_parse(hierarchy->options) : 0;
	return 0;
}

int record_parse(struct cgroup *cgroup, const char *text, size_t length, struct error *err)
{
	uint64_t version = 0;
	struct json *root;
	bool v2 = false;

	if (json_parse(cgroup->arena, text, length, &root, err) < 0 ||
	    json_u64(json_get(root, "version"), UINT64_MAX, &version, err) < 0)
		return -1;
	if (version > RECORD_VERSION)
		return FAIL_CODE(err, EPROTONOSUPPORT,
				 "format %" PRIu64 " is from a newer sbx; this one reads format %d", version,
				 RECORD_VERSION);

	const struct json *list = json_get(root, "hierarchies");
	if (json_string(json_get(root, "claim"), &cgroup->token, err) < 0 ||
	    json_bool(json_get(root, "v2"), &v2, err) < 0 ||
	    json_bool(json_get(root, "nested"), &cgroup->nested, err) < 0 ||
	    json_string(json_get(root, "unit"), &cgroup->unit, err) < 0 ||
	    json_bool(json_get(root, "userBus"), &cgroup->user_bus, err) < 0 ||
	    json_expect(list, JSON_ARRAY, err) < 0)
		return -1;
	if (version == 0 || text_empty(cgroup->token) || !list)
		return FAIL(err, "expected a version, a claim and hierarchies");
	cgroup->version = v2 ? CGROUP_V2 : CGROUP_V1;
	for (const struct json *node = list->first; node; node = node->next)
		if (parse_hierarchy(cgroup, node, err) < 0)
			return -1;
	return 0;
}

int cgroup_record(struct cgroup *cgroup, int state_dir, struct error *err)
{
	if (!cgroup_present(cgroup))
		return 0;

	struct bytes text = record_write(cgroup);
	return file_replace(state_dir, RECORD_FILE, 0600, text.data, text.length, err);
}

int cgroup_recall(struct arena *arena, int state_dir, struct cgroup **cgroup, struct error *err)
{
	struct cgroup *recalled = cgroup_new(arena);
	struct bytes text;

	if (file_read(arena, state_dir, RECORD_FILE, MAX_RECORD_BYTES, &text, err) < 0) {
		if (err->code != ENOENT)
			return -1;
	} else if (record_parse(recalled, text.data, text.length, err) < 0) {
		return FAIL_WITHIN(err, "the record of the container's cgroup");
	}
	*cgroup = recalled;
	return 0;
}
