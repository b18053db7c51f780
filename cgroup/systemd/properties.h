/* The properties of a systemd unit. Nothing here touches the host. */
#pragma once

#include "cgroup/limits/settings.h"
#include "cgroup/systemd/gvariant.h"

struct property {
	const char *name;
	struct variant value;
};

struct properties {
	VEC_MEMBERS(struct property);
};

/* These append. Of two properties with one name, systemd keeps the later. */
void properties_add_number(struct arena *arena, struct properties *list, const char *name, const char *type,
			   uint64_t number);
void properties_add_text(struct arena *arena, struct properties *list, const char *name, const char *text);

/* From the annotations org.systemd.property.NAME. */
MUST_CHECK int properties_from_annotations(struct arena *arena, const struct pairs *annotations,
					   bool sandboxed, struct properties *list, struct error *err);

/*
 * A weight or a protection counts against a cgroup's siblings, so it must be the scope's as well as the
 * leaf's.
 */
void properties_from_settings(struct arena *arena, const struct settings *settings, struct properties *list);
