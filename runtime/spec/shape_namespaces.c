/* Namespaces, their ID maps and clocks, and the fields that make sense only inside one. */
#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/spec/shapes.h"

/* The kernel's limit. */
#define MAX_ID_MAPS 340

struct namespace_entry {
	enum namespace_type type;
	const char *path;
};

static const struct field entry_fields[] = {
	FIELD("type", struct namespace_entry, type, A(ONE_OF(namespace_words)), REQUIRED),
	FIELD("path", struct namespace_entry, path, absolute_path_shape),
};

static const struct shape entry_shape = OBJECT(struct namespace_entry, entry_fields);

/* A list in the config, and an array by type in the spec. */
static int read_namespaces(const struct shape *shape, struct place at, void *value)
{
	struct namespace_spec *namespaces = value;

	if (json_expect(at.node, JSON_ARRAY, at.err) < 0)
		return -1;
	for (const struct json *item = at.node->first; item; item = item->next) {
		struct namespace_entry entry = { 0 };

		if (shape_read(shape->inner, place_of(at, item), &entry) < 0)
			return -1;
		if (namespaces[entry.type].present)
			return REFUSE(place_of(at, item), "\"%s\" is listed twice",
				      namespace_name(entry.type));
		namespaces[entry.type] = (struct namespace_spec){ true, entry.path };
	}
	return 0;
}

static void write_namespaces(const struct shape *shape, struct json_writer *out, const char *key,
			     const void *value)
{
	const struct namespace_spec *namespaces = value;

	json_open_array(out, key);
	for (enum namespace_type type = 0; type < NS_TYPES; type++)
		if (namespaces[type].present)
			shape_write(shape->inner, out, NULL,
				    &(struct namespace_entry){ type, namespaces[type].path });
	json_close_array(out);
}

static const struct codec namespaces_codec = { read_namespaces, write_namespaces };
const struct shape namespaces_shape = { &namespaces_codec, sizeof(struct namespace_spec[NS_TYPES]),
					.inner = &entry_shape };

static const struct field id_map_fields[] = {
	FIELD("containerID", struct id_map, container_id, id_shape, REQUIRED),
	FIELD("hostID", struct id_map, host_id, id_shape, REQUIRED),
	FIELD("size", struct id_map, size, u32_shape, REQUIRED),
};

static int check_id_map(void *value, struct place at)
{
	const struct id_map *map = value;

	if (map->size == 0)
		return REFUSE(place_member(at, "size"), "must not be 0");
	if (map->size > UINT32_MAX - map->container_id || map->size > UINT32_MAX - map->host_id)
		return REFUSE(place_member(at, "size"), "runs past the last ID, %u", UINT32_MAX - 1);
	return 0;
}

static bool overlap(uint32_t first, uint32_t first_size, uint32_t second, uint32_t second_size)
{
	return first < second + second_size && second < first + first_size;
}

static int check_id_maps(void *value, struct place at)
{
	const struct id_maps *maps = value;

	EACH(map, *maps)
		for (const struct id_map *earlier = maps->at; earlier < map; earlier++)
			if (overlap(map->container_id, map->size, earlier->container_id, earlier->size) ||
			    overlap(map->host_id, map->size, earlier->host_id, earlier->size))
				return REFUSE(at, "entries %td and %td overlap", earlier - maps->at,
					      map - maps->at);
	return 0;
}

static const struct shape id_map_shape = OBJECT(struct id_map, id_map_fields, .check = check_id_map);
const struct shape id_maps_shape = LIST(id_map_shape, MAX_ID_MAPS, .check = check_id_maps);

static const struct field offset_fields[] = {
	FIELD("secs", struct time_offset, seconds, i64_shape),
	FIELD("nanosecs", struct time_offset, nanoseconds, A(UNSIGNED(uint32_t, NS_PER_SECOND - 1))),
};

static const struct shape offset_shape = POINTER(A(OBJECT(struct time_offset, offset_fields)));

static const struct field clock_fields[] = {
	FIELD("monotonic", struct spec, monotonic_offset, offset_shape),
	FIELD("boottime", struct spec, boottime_offset, offset_shape),
};

/* These keys are values, not fields, so an unknown one is not to be ignored. */
static int check_clocks(void *value, struct place at)
{
	(void)value;
	for (const struct json *clock = at.node->first; clock; clock = clock->next)
		if (!text_equal(clock->key, "monotonic") && !text_equal(clock->key, "boottime"))
			return REFUSE(place_of(at, clock),
				      "only the monotonic and boottime clocks take an offset");
	return 0;
}

const struct shape time_offsets_shape = OBJECT(struct spec, clock_fields, .check = check_clocks);

int check_namespace_needs(const struct spec *spec, struct place root)
{
	const struct namespace_spec *user = &spec->namespaces[NS_USER];
	bool offsets = spec->monotonic_offset || spec->boottime_offset;
	const struct {
		const char *field;
		enum namespace_type type;
		bool used;
	} needs[] = {
		{ "hostname", NS_UTS, spec->hostname != NULL },
		{ "domainname", NS_UTS, spec->domainname != NULL },
		{ "linux.uidMappings", NS_USER, spec->uid_maps.len > 0 },
		{ "linux.gidMappings", NS_USER, spec->gid_maps.len > 0 },
		{ "linux.timeOffsets", NS_TIME, offsets },
		{ "linux.netDevices", NS_NET, spec->net_devices.len > 0 },
	};

	for (size_t i = 0; i < ARRAY_LEN(needs); i++)
		if (needs[i].used && !spec->namespaces[needs[i].type].present)
			return FAIL(root.err, "%s: needs an entry \"%s\" in linux.namespaces", needs[i].field,
				    namespace_name(needs[i].type));
	if (user->present && !user->path && (spec->uid_maps.len == 0 || spec->gid_maps.len == 0))
		return FAIL(root.err, "linux.%s: is required for a new user namespace",
			    spec->uid_maps.len == 0 ? "uidMappings" : "gidMappings");
	if (offsets && spec->namespaces[NS_TIME].path)
		return FAIL(root.err,
			    "linux.timeOffsets: cannot change a time namespace that is joined by path");
	return 0;
}
