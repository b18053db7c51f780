/* A container as the files of this directory share it. Nothing outside includes this. */
#pragma once

#include "runtime/container/container.h"
#include "runtime/linux/process.h"
#include "runtime/watch/watch.h"

/* The files of a state directory. docs/state.md describes them. */
#define RECORD_FILE "state.json"
#define PARTIAL_RECORD_FILE "creating.json"
#define CONFIG_FILE "config.json"
#define POLICY_FILE "policy.json"
#define PROTECTIONS_FILE "protections.json"
#define MOUNTS_FILE "mounts"
#define START_FIFO "start.fifo"
#define REPORT_FIFO "report.fifo"
#define INIT_SOCKET "init.sock"

#define RECORD_VERSION 1

enum record_stage {
	RECORD_NONE, /* not written yet, or damaged */
	RECORD_PARTIAL,
	RECORD_COMPLETE,
};

struct record {
	enum record_stage stage;
	const char *bundle, *rootfs, *created, *policy, *boot_id;
	struct identity first;    /* what an engine waits for: the init, where there is one */
	struct identity workload; /* the same as first where there is no init */
	struct pairs annotations;
	bool stores_report, no_new_keyring;
	const char *audit_log;
};

struct container {
	struct runtime runtime;
	struct arena *arena;
	const char *id;
	int root, dir; /* the state root, and this container's directory in it */
	bool locked, gone;
	struct record record;

	/* Filled when first asked for. */
	struct spec *spec;
	struct policy *policy;
	struct cgroup *cgroup;
	int pidfd;  /* of the first process */
	int member; /* see container_pidfd */

	struct job *creation; /* in the process that created it */
};

/* state.c */
MUST_CHECK int container_id_check(const char *id, struct error *err);
struct container *container_new(const struct runtime *runtime, const char *id);
MUST_CHECK int state_open_root(struct container *container, struct error *err);
/* Makes the directory and locks it. Fails with the code EEXIST if the ID is taken. */
MUST_CHECK int state_claim(struct container *container, struct error *err);
/* Commands that change a container hold the lock. Fails with the code ENOENT if it was deleted meanwhile. */
MUST_CHECK int state_lock(struct container *container, struct error *err);
void state_unlock(struct container *container);
bool state_locked_by_another(struct container *container);
/* Writes a new file that nobody reads before the record names it. */
MUST_CHECK int state_write(struct container *container, const char *name, struct json_writer *out,
			   struct error *err);
MUST_CHECK int state_remove(struct container *container, struct error *err);

/* record.c */
MUST_CHECK int record_write_partial(struct container *container, struct error *err);
MUST_CHECK int record_complete(struct container *container, struct error *err);
MUST_CHECK int state_parse_record(struct arena *arena, const struct json *root, struct record *record,
				  struct error *err);
/* Damage is no error: it leaves the stage RECORD_NONE. A newer format is one. */
MUST_CHECK int record_read(struct container *container, struct error *err);

/* protections.c */
MUST_CHECK int protections_save(struct container *container, const struct protections *protections,
				struct error *err);
MUST_CHECK int protections_note_update(struct container *container, const struct cgroup_limits *granted,
				       struct error *err);

/* status.c */
enum status container_status(struct container *container);
/* The container owns the pidfd. Fails with the code ESRCH once that process has ended. */
MUST_CHECK int container_first_pidfd(struct container *container, struct error *err);
/* A new pidfd of a process in the container's namespaces that the caller may look into, and its number. */
MUST_CHECK int container_open_member(struct container *container, pid_t *pid, struct error *err);

/* hooks.c. pid is the container's process as the hooks see it; abort_fd as in struct command. */
MUST_CHECK int hooks_run(struct container *container, enum hook_stage stage, pid_t pid, int abort_fd,
			 struct error *err);
void hook_state_put(struct json_writer *out, const char *key, const struct container *container,
		    enum status status, pid_t pid);

/* control.c: tells the tally, if there is one, that a signal is the caller's doing. */
void container_note_signal(struct container *container, int signal);

/* delete.c: the one teardown, for delete and for a failed create or start. The caller holds the lock. */
MUST_CHECK int container_tear_down(struct container *container, struct error *err);

/* janitor.c: forks a process that deletes the container if this one dies. */
MUST_CHECK pid_t janitor_start(struct container *container, struct error *err);
