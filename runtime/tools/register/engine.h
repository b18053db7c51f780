/* Telling a container engine about sbx, by editing its configuration. The edits are pure: text to text. */
#pragma once

#include "runtime/base/error.h"
#include "runtime/base/file.h"
#include "runtime/base/vec.h"

/* The names that every engine gets, each of which is also a program's name; then NULL. */
extern const char *const engine_runtimes[];

struct engine_edit {
	struct arena *arena;
	const char *bindir; /* where the programs are */
	const char *conmon; /* CRI-O's own copy, or NULL to leave the search to it */
	bool remove;
	struct bytes before; /* empty when there is no file */

	const char *after;   /* NULL when the file is right as it is; empty when it can go */
	bool only_ours;      /* the file held nothing but what sbx wrote */
	const char *snippet; /* after a failure: what to add by hand, or NULL */
	const char *note;    /* something that the operator should check, or NULL */
};

struct engine {
	const char *name;
	const char *config;      /* the file to edit */
	const char *user_config; /* the same below $XDG_CONFIG_HOME for a user other than root, or NULL */
	const char *reload;      /* the command that makes it read the file, or NULL */
	const char *trial;       /* a command that tries sbx */
	int (*edit)(struct engine_edit *edit, struct error *err);
};

/* Fails with the names that there are. */
MUST_CHECK int engine_find(const char *name, const struct engine **engine, struct error *err);

/* The file that holds this user's settings for the engine. */
const char *engine_config_path(struct arena *arena, const struct engine *engine);

MUST_CHECK int docker_edit(struct engine_edit *edit, struct error *err);
MUST_CHECK int containerd_edit(struct engine_edit *edit, struct error *err);
MUST_CHECK int crio_edit(struct engine_edit *edit, struct error *err);
MUST_CHECK int podman_edit(struct engine_edit *edit, struct error *err);

bool engine_runtime_is_ours(const char *name);
