/* The "linux" object, and those of its members that have no file of their own. */
#include "runtime/base/text.h"
#include "runtime/spec/shapes.h"

#include <linux/mempolicy.h>
#include <net/if.h>
#include <sys/stat.h>

/* An interface's alternative names may be longer than IF_NAMESIZE. */
#define MAX_ALTERNATIVE_NAME 127

static const struct shape opt_id_shape = OPTIONAL(struct opt_u32, id_shape);

static const struct field device_fields[] = {
	FIELD("path", struct device_spec, path, absolute_path_shape, REQUIRED),
	FIELD("type", struct device_spec, type, A(ONE_OF(device_node_words)), REQUIRED),
	FIELD("major", struct device_spec, major, major_shape, ALWAYS_WRITTEN),
	FIELD("minor", struct device_spec, minor, minor_shape, ALWAYS_WRITTEN),
	FIELD("fileMode", struct device_spec, mode, opt_u32_shape),
	FIELD("uid", struct device_spec, uid, opt_id_shape),
	FIELD("gid", struct device_spec, gid, opt_id_shape),
};

static int check_device(void *value, struct place at)
{
	struct device_spec *device = value;

	if (device->type != S_IFIFO && (!json_get(at.node, "major") || !json_get(at.node, "minor")))
		return REFUSE(at, "needs major and minor");
	/* Engines send the whole of st_mode. */
	device->mode.value &= ALLPERMS;
	return 0;
}

static const struct field net_device_fields[] = {
	FIELD("name", struct net_device_spec, name, A(TEXT(IF_NAMESIZE - 1))),
};

static bool is_file_name(const char *name)
{
	return name[0] != '\0' && !text_equal(name, ".") && !text_equal(name, "..") && !strpbrk(name, "/\n");
}

static bool is_interface_name(const char *name)
{
	return is_file_name(name) && strlen(name) <= MAX_ALTERNATIVE_NAME && !strpbrk(name, ": \t\v\f\r");
}

static int check_net_device(void *value, struct place at)
{
	const struct net_device_spec *device = value;

	if (!is_interface_name(device->host_name))
		return REFUSE(at, "is not a valid interface name");
	if (device->name && !is_interface_name(device->name))
		return REFUSE(place_member(at, "name"), "is not a valid interface name");
	return 0;
}

static const struct field intel_rdt_fields[] = {
	FIELD("closID", struct intel_rdt_spec, clos_id, text_shape),
	FIELD("l3CacheSchema", struct intel_rdt_spec, l3_cache_schema, text_shape),
	FIELD("memBwSchema", struct intel_rdt_spec, mem_bw_schema, line_shape),
	FIELD("schemata", struct intel_rdt_spec, schemata, A(LIST(line_shape, MAX_ENTRIES))),
	FIELD("enableMonitoring", struct intel_rdt_spec, monitoring, bool_shape),
};

static int check_intel_rdt(void *value, struct place at)
{
	const struct intel_rdt_spec *rdt = value;

	if (rdt->clos_id && !text_equal(rdt->clos_id, "/") && !is_file_name(rdt->clos_id))
		return REFUSE(place_member(at, "closID"), "must be \"/\" or the name of one directory");
	if (rdt->mem_bw_schema && !text_after(rdt->mem_bw_schema, "MB:"))
		return REFUSE(place_member(at, "memBwSchema"), "must start with \"MB:\"");
	return 0;
}

static const struct field memory_policy_fields[] = {
	FIELD("mode", struct memory_policy_spec, mode, A(ONE_OF(memory_mode_words)), REQUIRED),
	FIELD("nodes", struct memory_policy_spec, nodes, number_list_shape),
	FIELD("flags", struct memory_policy_spec, flags, A(ANY_OF(memory_flag_words))),
};

static int check_memory_policy(void *value, struct place at)
{
	const struct memory_policy_spec *policy = value;
	const char *mode = word_for(&memory_mode_words, (unsigned)policy->mode);
	bool takes_nodes = policy->mode != MPOL_DEFAULT && policy->mode != MPOL_LOCAL;

	if (policy->nodes && !takes_nodes)
		return REFUSE(place_member(at, "nodes"), "%s takes no nodes", mode);
	if (!policy->nodes && takes_nodes && policy->mode != MPOL_PREFERRED)
		return REFUSE(at, "%s needs nodes", mode);
	if (policy->flags & MPOL_F_STATIC_NODES && policy->flags & MPOL_F_RELATIVE_NODES)
		return REFUSE(place_member(at, "flags"), "nodes are either static or relative");
	return 0;
}

static const struct shape domain_shape = OPTIONAL(struct opt_u32, A(ONE_OF(personality_words)));

static const struct field personality_fields[] = {
	FIELD("domain", struct spec, personality, domain_shape, REQUIRED),
};

static int check_personality(void *value, struct place at)
{
	struct place flags = place_member(at, "flags");

	(void)value;
	if (json_expect(flags.node, JSON_ARRAY, at.err) < 0)
		return -1;
	return flags.node && flags.node->count > 0 ? REFUSE(flags, "the specification defines none") : 0;
}

static const struct shape device_shape = OBJECT(struct device_spec, device_fields, .check = check_device);
static const struct shape net_device_shape =
	OBJECT(struct net_device_spec, net_device_fields, .check = check_net_device);
static const struct shape intel_rdt_shape =
	OBJECT(struct intel_rdt_spec, intel_rdt_fields, .check = check_intel_rdt);
static const struct shape memory_policy_shape =
	OBJECT(struct memory_policy_spec, memory_policy_fields, .check = check_memory_policy);
static const struct shape paths_shape = LIST(absolute_path_shape, MAX_ENTRIES);

static const struct field linux_fields[] = {
	FIELD("namespaces", struct spec, namespaces, namespaces_shape),
	FIELD("uidMappings", struct spec, uid_maps, id_maps_shape),
	FIELD("gidMappings", struct spec, gid_maps, id_maps_shape),
	SECTION("timeOffsets", time_offsets_shape),
	FIELD("devices", struct spec, devices, A(LIST(device_shape, MAX_ENTRIES))),
	FIELD("netDevices", struct spec, net_devices, A(MAP(net_device_shape))),
	FIELD("cgroupsPath", struct spec, cgroups_path, line_shape),
	FIELD("resources", struct spec, limits, resources_shape),
	FIELD("intelRdt", struct spec, intel_rdt, A(POINTER(intel_rdt_shape))),
	FIELD("sysctl", struct spec, sysctls, sysctls_shape),
	FIELD("seccomp", struct spec, seccomp, A(POINTER(seccomp_shape))),
	FIELD("rootfsPropagation", struct spec, root_propagation, A(ONE_OF(propagation_words))),
	FIELD("maskedPaths", struct spec, masked_paths, paths_shape),
	FIELD("readonlyPaths", struct spec, readonly_paths, paths_shape),
	FIELD("mountLabel", struct spec, mount_label, line_shape),
	SECTION("personality", A(OBJECT(struct spec, personality_fields, .check = check_personality))),
	FIELD("memoryPolicy", struct spec, memory_policy, A(POINTER(memory_policy_shape))),
};

const struct shape linux_shape = OBJECT(struct spec, linux_fields);
