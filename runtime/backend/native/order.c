/* Lays an order out, with all that it points to, as sbx-init will map it. */
#include "runtime/backend/native/native.h"
#include "runtime/linux/process/subprocess.h"

#include <string.h>
#include <sys/param.h>

/* Everything is laid out twice: first with no buffer, to learn the size. */
struct layout {
	char *buffer;
	size_t used;
	const char *own_pid; /* in the caller's memory */
	char *mapped_pid;
};

/* Gives the address that the copy will have. With no data, only makes room. */
static void *place(struct layout *layout, const void *data, size_t size)
{
	size_t at = roundup(layout->used, sizeof(uint64_t));

	if (layout->buffer && data)
		memcpy(layout->buffer + at, data, size);
	layout->used = at + size;
	return (void *)(ORDER_ADDRESS + at); /* NOLINT(performance-no-int-to-ptr) */
}

static void fill(struct layout *layout, const void *mapped, const void *data, size_t size)
{
	if (layout->buffer)
		memcpy(layout->buffer + ((uintptr_t)mapped - ORDER_ADDRESS), data, size);
}

static char *place_text(struct layout *layout, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0, into = (uintptr_t)layout->own_pid - (uintptr_t)text;
	char *mapped = text ? place(layout, text, size) : NULL;

	if (into < size)
		layout->mapped_pid = mapped + into;
	return mapped;
}

static const char **place_list(struct layout *layout, const char **list)
{
	size_t count = 0;

	while (list && list[count])
		count++;

	const char **mapped = place(layout, NULL, (count + 1) * sizeof(*list));
	for (size_t i = 0; i < count; i++)
		fill(layout, &mapped[i], &(const char *){ place_text(layout, list[i]) }, sizeof(*list));
	return mapped;
}

static void lay_out(struct layout *layout, const struct order *order)
{
	struct order copy = *order, *mapped = place(layout, NULL, sizeof(copy));
	const char **texts[] = { &copy.apparmor, &copy.selinux, &copy.cwd, &copy.search_path };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = place_text(layout, *texts[i]);
	copy.args = place_list(layout, order->args);
	copy.env = place_list(layout, order->env);
	copy.own_pid = layout->mapped_pid;
	copy.workload.groups =
		place(layout, order->workload.groups, order->workload.group_count * sizeof(uint32_t));
	copy.filter.code =
		place(layout, order->filter.code, order->filter.length * sizeof(struct sock_filter));
	copy.init_filter.code = place(layout, order->init_filter.code,
				      order->init_filter.length * sizeof(struct sock_filter));
	copy.limits = place(layout, NULL, order->limit_count * sizeof(*copy.limits));
	for (size_t i = 0; i < order->limit_count; i++)
		fill(layout, &copy.limits[i],
		     &(struct order_limit){ place_text(layout, order->limits[i].name),
					    order->limits[i].limit },
		     sizeof(*copy.limits));
	copy.hooks = place(layout, NULL, order->hook_count * sizeof(*copy.hooks));
	for (size_t i = 0; i < order->hook_count; i++) {
		struct order_hook hook = order->hooks[i];

		hook.field = place_text(layout, hook.field);
		hook.path = place_text(layout, hook.path);
		hook.args = place_list(layout, hook.args);
		hook.env = hook.env ? place_list(layout, hook.env) : copy.env;
		fill(layout, &copy.hooks[i], &hook, sizeof(hook));
	}
	fill(layout, mapped, &copy, sizeof(copy));
}

int order_pack(struct arena *arena, const struct order *order, struct error *err)
{
	struct layout layout = { .own_pid = order->own_pid };

	lay_out(&layout, order);
	layout = (struct layout){ arena_alloc(arena, layout.used), 0, order->own_pid };
	lay_out(&layout, order);

	int fd = memory_file("order", layout.buffer, layout.used);
	return fd < 0 ? FAIL_ERRNO(err, "write the order for sbx-init") : fd;
}
