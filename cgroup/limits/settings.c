#include "cgroup/limits/translate.h"
#include "runtime/base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct setting *translate_to(struct translation *to, const char *field, const char *file, const char *format,
			     ...)
{
	struct setting *setting = VEC_ADD(to->arena, to->settings);
	va_list args;

	va_start(args, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);

	char *value = arena_alloc(to->arena, size);
	va_start(args, format);
	vsnprintf(value, size, format, args);
	va_end(args);

	*setting = (struct setting){ .field = arena_printf(to->arena, "linux.resources.%s", field),
				     .controller = to->controller,
				     .file = file,
				     .value = value };
	return setting;
}

struct setting *translate_limit(struct translation *to, const char *field, const char *file, int64_t value,
				const char *unlimited)
{
	if (value >= 0)
		return translate_to(to, field, file, "%" PRId64, value);

	struct setting *setting = translate_to(to, field, file, "%s", unlimited);
	setting->absence = ABSENCE_HARMLESS;
	return setting;
}

/* As the spec says, 0 is a limit like any other here. */
static int translate_pids(struct translation *to, struct error *err)
{
	(void)err;
	if (to->limits->pids.set)
		translate_limit(to, "pids.limit", "pids.max", to->limits->pids.value, "max");
	return 0;
}

static bool is_page_size(const char *text)
{
	size_t digits = text ? strspn(text, "0123456789") : 0;

	return digits > 0 && text[digits] && strchr("KMG", text[digits]) &&
	       text_equal(text + digits + 1, "B");
}

static int translate_hugepages(struct translation *to, struct error *err)
{
	const char *suffix = to->v2 ? "max" : "limit_in_bytes";

	EACH(page, to->limits->hugepages) {
		const char *field =
			arena_printf(to->arena, "hugepageLimits[%td]", page - to->limits->hugepages.at);

		if (!is_page_size(page->page_size))
			return REFUSE(err, field, "expected a pageSize such as 64KB, 2MB or 1GB");

		const char *used = arena_printf(to->arena, "hugetlb.%s.%s", page->page_size, suffix);
		const char *reserved = arena_printf(to->arena, "hugetlb.%s.rsvd.%s", page->page_size, suffix);
		translate_to(to, field, used, "%" PRIu64, page->limit);
		/* With this one, going over fails the mmap instead of raising SIGBUS later. */
		translate_to(to, field, reserved, "%" PRIu64, page->limit)->absence = ABSENCE_HARMLESS;
	}
	return 0;
}

/* White space in a name would start another column or line of the file. */
static bool is_word(const char *text)
{
	return !text_empty(text) && !strpbrk(text, " \t\n\v\f\r");
}

static int translate_class(struct translation *to, struct error *err)
{
	const struct opt_u32 class_id = to->limits->network.class_id;

	if (!GIVEN(class_id))
		return 0;
	if (to->v2)
		return REFUSE_ON_V2(err, "network.classID");
	translate_to(to, "network.classID", "net_cls.classid", "%u", class_id.value);
	return 0;
}

static int translate_priorities(struct translation *to, struct error *err)
{
	const char *field = "network.priorities";

	EACH(entry, to->limits->network.priorities) {
		if (to->v2)
			return REFUSE_ON_V2(err, field);
		if (!is_word(entry->name))
			return REFUSE(err, field, "expected the name of an interface");
		translate_to(to, field, "net_prio.ifpriomap", "%s %u", entry->name, entry->priority);
	}
	return 0;
}

static int translate_rdma(struct translation *to, struct error *err)
{
	EACH(entry, to->limits->rdma) {
		if (!is_word(entry->device))
			return REFUSE(err, "rdma", "expected the name of a device");

		const char *field = arena_printf(to->arena, "rdma.%s", entry->device);
		if (entry->handles.set)
			translate_to(to, field, "rdma.max", "%s hca_handle=%u", entry->device,
				     entry->handles.value);
		if (entry->objects.set)
			translate_to(to, field, "rdma.max", "%s hca_object=%u", entry->device,
				     entry->objects.value);
	}
	return 0;
}

/* These are no limits: they would move, stop or kill processes, or change what the cgroup is. */
static bool is_reserved(const char *key)
{
	static const char *const reserved[] = { "cgroup.procs",  "cgroup.threads", "cgroup.kill",
						"cgroup.freeze", "cgroup.type",    "cgroup.subtree_control" };

	for (size_t i = 0; i < ARRAY_LEN(reserved); i++)
		if (text_equal(key, reserved[i]))
			return true;
	return false;
}

static int translate_unified(struct translation *to, struct error *err)
{
	EACH(entry, to->limits->unified) {
		const char *field = arena_printf(to->arena, "unified.%s", entry->key);
		const char *dot = strchr(entry->key, '.');

		if (!dot || dot == entry->key || !dot[1] || strchr(entry->key, '/') || !is_word(entry->key))
			return REFUSE(err, field, "expected a file name of the form CONTROLLER.PARAMETER");
		if (is_reserved(entry->key))
			return REFUSE(err, field, "this file is the runtime's to write");
		if (!to->v2)
			return REFUSE(err, field, "needs cgroup v2, and this host's controllers are on v1");

		/* The kernel takes one line for each write, and an empty write never reaches it. */
		struct strings lines = text_split(to->arena, entry->value, "\n");
		if (lines.len == 0)
			VEC_PUSH(to->arena, &lines, "\n");
		to->controller =
			controllers_parse(arena_copy(to->arena, entry->key, (size_t)(dot - entry->key)));
		EACH(line, lines) {
			struct setting *setting = translate_to(to, field, entry->key, "%s", *line);

			if (text_equal(entry->key, "memory.swap.max") && text_equal(*line, "0"))
				setting->absence = ABSENCE_NEEDS_NO_SWAP;
		}
	}
	return 0;
}

static const struct {
	enum controller controller;
	int (*translate)(struct translation *to, struct error *err);
} parts[] = {
	{ CONTROLLER_MEMORY, translate_memory },
	{ CONTROLLER_CPU, translate_cpu },
	{ CONTROLLER_CPUSET, translate_cpuset },
	{ CONTROLLER_PIDS, translate_pids },
	{ CONTROLLER_IO, translate_io },
	{ CONTROLLER_HUGETLB, translate_hugepages },
	{ CONTROLLER_NET_CLS, translate_class },
	{ CONTROLLER_NET_PRIO, translate_priorities },
	{ CONTROLLER_RDMA, translate_rdma },
	{ CONTROLLER_NONE, translate_unified }, /* last, so that it overrides the rest */
};

int settings_from_limits(struct arena *arena, const struct cgroup_limits *limits, enum cgroup_version version,
			 const struct limits_in_force *in_force, struct settings *settings, struct error *err)
{
	static const struct limits_in_force fresh = { UNLIMITED, UNLIMITED };
	struct translation to = { .arena = arena,
				  .limits = limits,
				  .in_force = in_force ? in_force : &fresh,
				  .v2 = version == CGROUP_V2,
				  .settings = settings };

	*settings = (struct settings){ 0 };
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		to.controller = parts[i].controller;
		if (parts[i].translate(&to, err) < 0)
			return -1;
	}
	return 0;
}

unsigned settings_controllers(const struct settings *settings)
{
	unsigned controllers = 0;

	EACH(setting, *settings)
		if (setting->absence != ABSENCE_HARMLESS)
			controllers |= setting->controller;
	return controllers;
}
