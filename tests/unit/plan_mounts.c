#include "runtime/base/text.h"
#include "runtime/plan/devices.h"
#include "runtime/plan/mount_rules.h"
#include "tests/unit/unit.h"

#include <sys/stat.h>

static struct spec spec = { .root_path = "rootfs", .namespaces[NS_MOUNT].present = true };
static struct mount_host host = { .bundle = "/bundle" };
static struct mount_plan plan;

static void add(const char *destination, const char *type, const char *options)
{
	VEC_PUSH(arena, &spec.mounts, { destination, "source", type, text_split(arena, options, " ") });
}

static int make_plan(void)
{
	return plan_mounts(arena, &spec, &host, &plan, err);
}

static const struct mount_step *step_at(const char *destination)
{
	ASSERT_OK(make_plan());
	EACH(step, plan.steps)
		if (text_equal(step->destination, destination))
			return step;
	return NULL;
}

static const char *parameters_of(const struct mount_step *step)
{
	const char *text = "";

	EACH(parameter, step->parameters)
		text = arena_printf(arena, "%s[%s %s]", text, parameter->key, parameter->value ?: "-");
	return text;
}

TEST(relative_paths_start_at_the_bundle_and_the_root)
{
	add("a/../../b/", "bind", "");
	ck_assert_str_eq(step_at("/b")->source, "/bundle/source");
	ck_assert_str_eq(plan.root.source, "/bundle/rootfs");
}

static const struct {
	const char *option;
	propagation_t root, all, top;
	bool keeps_peers;
} propagations[] = {
	{ "", 0, MS_PRIVATE },
	{ "", MS_SLAVE | MS_REC, MS_SLAVE },
	{ "", MS_SHARED, MS_SLAVE },
	{ "rprivate", MS_SHARED, MS_PRIVATE },
	{ "slave", 0, MS_SLAVE, MS_SLAVE },
	{ "unbindable", 0, MS_PRIVATE, MS_UNBINDABLE },
	{ "shared", 0, 0, MS_SHARED, true },
	{ "rshared", 0, MS_SHARED, 0, true },
};

TEST_EACH(a_bind_stays_a_peer_of_its_source_only_when_asked, propagations, row)
{
	spec.root_propagation = row->root;
	add("/a", "bind", row->option);
	ck_assert_uint_eq(step_at("/a")->all.propagation, row->all);
	ck_assert_uint_eq(step_at("/a")->top.propagation, row->top);
	ck_assert(step_at("/a")->keeps_peers == row->keeps_peers);
}

TEST(the_root_becomes_shared_only_once_it_is_entered)
{
	spec.root_propagation = MS_SHARED | MS_REC;
	ASSERT_OK(make_plan());
	ck_assert_uint_eq(plan.root.all.propagation, MS_SLAVE);
	ck_assert_uint_eq(plan.root_propagation, MS_SHARED | MS_REC);
}

TEST(a_recursive_option_wins_over_a_plain_one)
{
	add("/a", "bind", "rro rw noexec");
	ck_assert_uint_eq(step_at("/a")->all.attr_set, MOUNT_ATTR_RDONLY);
	ck_assert_uint_eq(step_at("/a")->top.attr_clr, 0);
	ck_assert_uint_eq(step_at("/a")->top.attr_set, MOUNT_ATTR_NOEXEC);
}

TEST(only_a_privileged_parent_opens_sources_for_a_user_namespace)
{
	add("/a", "bind", "");
	ck_assert(!step_at("/a")->from_host && !plan.root.from_host);
	spec.namespaces[NS_USER].present = true;
	ck_assert(step_at("/a")->from_host && plan.root.from_host);
	host.rootless = true;
	ck_assert(!step_at("/a")->from_host && !plan.root.from_host);
}

TEST(a_read_only_tmpfs_is_sealed_last_only_when_something_goes_in_it)
{
	static const char *const filled[] = { "/dev", "/a", "/copied", "/cwd" }, *const empty[] = { "/a-",
												    "/a/b",
												    "/b" };

	spec.process = &(struct process_spec){ .cwd = "/cwd/here" };
	for (size_t i = 0; i < ARRAY_LEN(filled); i++)
		add(filled[i], "tmpfs", text_equal(filled[i], "/copied") ? "ro tmpcopyup" : "rro");
	for (size_t i = 0; i < ARRAY_LEN(empty); i++)
		add(empty[i], "tmpfs", "ro");
	add("/bb/c", "tmpfs", "");
	for (size_t i = 0; i < ARRAY_LEN(filled); i++)
		ck_assert_msg(step_at(filled[i])->seal_last && !step_at(filled[i])->top.attr_set, "%s",
			      filled[i]);
	for (size_t i = 0; i < ARRAY_LEN(empty); i++)
		ck_assert_msg(!step_at(empty[i])->seal_last &&
				      step_at(empty[i])->top.attr_set == MOUNT_ATTR_RDONLY,
			      "%s", empty[i]);
}

TEST(a_mount_on_the_root_replaces_it_and_what_came_before)
{
	VEC_PUSH(arena, &host.links, { "/bin", "usr/bin" });
	add("/hidden", "tmpfs", "");
	add("/", "tmpfs", "ro");
	ck_assert_ptr_null(step_at("/hidden"));
	ck_assert_int_eq(step_at("/bin")->kind, MOUNT_LINK);
	ck_assert_str_eq(plan.root.field, "mounts[1]");
	ck_assert(plan.root_replaced && plan.root.seal_last);
}

TEST(options_become_parameters)
{
	add("/a", "tmpfs", "size=1m,noswap context=\"a:b:c0,c1\" mpol=bind:0,2 sync");
	ck_assert_str_eq(parameters_of(step_at("/a")),
			 "[size 1m][noswap -][context a:b:c0,c1][mpol bind:0,2][sync -]");
}

TEST(a_long_list_of_layers_goes_one_by_one)
{
	const char *name = arena_printf(arena, "/%0250d", 0);

	add("/long", "overlay", arena_printf(arena, "lowerdir=%s:/a\\:b::/data", name));
	add("/short", "overlay", "lowerdir=/a:/b");
	ck_assert_str_eq(parameters_of(step_at("/long")),
			 arena_printf(arena, "[lowerdir+ %s][lowerdir+ /a:b][datadir+ /data]", name));
	ck_assert_str_eq(parameters_of(step_at("/short")), "[lowerdir /a:/b]");
}

TEST(the_label_goes_to_file_systems_that_take_one)
{
	spec.mount_label = "label";
	host.selinux = true;
	add("/proc", "proc", "");
	add("/a", "tmpfs", "");
	add("/b", "tmpfs", "context=own");
	ck_assert_str_eq(parameters_of(step_at("/proc")), "");
	ck_assert_str_eq(parameters_of(step_at("/a")), "[context label]");
	ck_assert_str_eq(parameters_of(step_at("/b")), "[context own]");
}

static const struct {
	const char *destination, *type, *real, *refusal;
} destinations[] = {
	{ "/proc", "proc", "/proc" },
	{ "/proc/meminfo", "bind", "/proc/meminfo" },
	{ "/process", "tmpfs", "/process" },
	{ "/var/run", "tmpfs", "/run" },
	{ "/proc", "tmpfs", "/proc", "only a procfs" },
	{ "/proc/self/attr", "tmpfs", "/proc/self/attr", "inside /proc" },
	{ "/proc/sys", "proc", "/proc/sys", "inside /proc" },
	{ "/data", "bind", "/proc/sys/kernel", "inside /proc" },
	{ "/data", "tmpfs", "/", "link to the root" },
	{ "/proc", "proc", "/elsewhere", "real directory" },
	{ "/sys", "bind", "/elsewhere", "real directory" },
	{ "/host/sys", "sysfs", "/elsewhere", "real directory" },
};

TEST_EACH(proc_and_sys_cannot_be_faked, destinations, row)
{
	struct mount_step step = { .destination = row->destination, .type = row->type };

	step.kind = text_equal(row->type, "bind") ? MOUNT_BIND : MOUNT_FILESYSTEM;
	if (row->refusal)
		ASSERT_FAILS(mount_check_destination(&step, row->real, err), row->refusal);
	else
		ASSERT_OK(mount_check_destination(&step, row->real, err));
}

TEST(a_refusal_names_the_mount)
{
	add("/a", "tmpfs", "");
	add("/a/../proc/1", "tmpfs", "");
	ASSERT_FAILS(make_plan(), "mounts[1]: /proc/1 cannot be mounted on");
}

TEST(sysfs_has_a_read_only_fallback_only_in_a_user_namespace)
{
	add("/sys", "sysfs", "rw");
	ck_assert_ptr_null(step_at("/sys")->fallback);
	host.rootless = true;
	ck_assert(step_at("/sys")->fallback->all.attr_set & MOUNT_ATTR_RDONLY);
}

TEST(v1_cgroups_are_binds_of_the_containers_own)
{
	VEC_PUSH(arena, &host.cgroups, { "cpu,cpuacct", "cpu,cpuacct", "/own" });
	add("/cg", "cgroup", "ro noexec");
	ck_assert(step_at("/cg")->seal_last);
	ck_assert_str_eq(step_at("/cg")->type, "tmpfs");
	ck_assert_str_eq(step_at("/cg/cpu,cpuacct")->source, "/own");
	ck_assert_uint_eq(step_at("/cg/cpu,cpuacct")->all.attr_set, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOEXEC);
	ck_assert_str_eq(step_at("/cg/cpuacct")->source, "cpu,cpuacct");
}

TEST(cgroup2_is_mounted_anew_only_in_a_cgroup_namespace)
{
	VEC_PUSH(arena, &host.cgroups, { "", NULL, "/own" });
	add("/cg", "cgroup", "ro");
	ck_assert_str_eq(step_at("/cg")->source, "/sys/fs/cgroup");
	spec.namespaces[NS_CGROUP].present = true;
	ck_assert_str_eq(step_at("/cg")->type, "cgroup2");
	ck_assert_str_eq(step_at("/cg")->fallback->source, "/own");
	ck_assert_uint_eq(step_at("/cg")->fallback->all.attr_set, MOUNT_ATTR_RDONLY);
}

static const char *planned_devices(void)
{
	const char *text = "";

	ASSERT_OK(make_plan());
	EACH(device, plan.devices)
		text = arena_printf(arena, "%s%s:%d ", text, device->path, (int)device->minor);
	return text;
}

TEST(a_mount_or_a_listed_device_takes_the_place_of_a_standard_one)
{
	VEC_PUSH(arena, &spec.devices, { "/dev//random", S_IFCHR, 1, 9 });
	VEC_PUSH(arena, &spec.devices, { "/dev/ptmx", S_IFCHR, 5, 2 });
	add("/dev/tty", "bind", "");
	ck_assert_str_eq(planned_devices(),
			 "/dev/random:9 /dev/null:3 /dev/zero:5 /dev/full:7 /dev/urandom:9 ");
}

TEST(nothing_standard_is_made_in_a_bound_dev)
{
	add("/dev", "bind", "");
	ck_assert_str_eq(planned_devices(), "");
	ck_assert_ptr_null(step_at("/dev/fd"));
}

TEST(the_standard_device_rules_follow_the_configs)
{
	const char *text = "";

	VEC_PUSH(arena, &spec.limits.devices, { .access = DEVICE_ANY_ACCESS });
	struct device_rules rules = plan_device_rules(arena, &spec);

	EACH(rule, rules)
		text = arena_printf(arena, "%s%c%c%d:%d/%u ", text, rule->allow ? '+' : '-',
				    "acb"[rule->type], rule -> major.set ? (int)rule->major.value : -1,
				    rule->minor.set ? (int)rule->minor.value : -1, rule->access);
	ck_assert_str_eq(text, "-a-1:-1/7 +c-1:-1/4 +b-1:-1/4 +c5:2/7 +c136:-1/7 "
			       "+c1:3/7 +c1:5/7 +c1:7/7 +c1:8/7 +c1:9/7 +c5:0/7 ");
}
