/* The life of a container, as the command line drives it. */
#pragma once

#include "cgroup/cgroup.h"
#include "runtime/linux/seal.h"
#include "runtime/policy/policy.h"
#include "runtime/watch/verdict.h"

/* What the global flags say. */
struct runtime {
	struct arena *arena;
	const char *root;   /* the state directory */
	const char *policy; /* a name or a path; NULL for the default */
	struct seal *seal;  /* from seal_begin, for a command that enters a container */
	bool systemd_cgroup;
	bool cgroups_disabled;
	bool rootless;
	bool best_effort;
};

/* How a new process is handed to the caller. */
struct launch {
	bool foreground; /* sbx stays, and the process does not outlive it */
	const char *pid_file, *console_socket, *pidfd_socket;
	unsigned passed_fds; /* descriptors 3 and up that the process keeps, listen_fds included */
	unsigned listen_fds; /* how many of them came by socket activation */
	struct bounds bounds;
	const char *report_file;
};

struct create_request {
	const char *id;
	const char *bundle;
	struct spec *spec;         /* NULL reads the bundle's config.json */
	struct policy *policy;     /* NULL loads the one that the runtime names */
	struct pairs links, files; /* see struct rootfs_request */
	struct launch launch;
	bool no_pivot, no_new_keyring;
	bool starts_now; /* container_start follows in this process */
	bool ephemeral;  /* no report is stored, and if this process dies the container is deleted */
};

struct exec_request {
	struct process_spec *process;
	struct launch launch;
	const char *cgroup; /* below the container's, or NULL */
	bool ignore_paused;
};

enum status {
	STATUS_CREATING,
	STATUS_CREATED,
	STATUS_RUNNING,
	STATUS_PAUSED,
	STATUS_STOPPED
};

struct container;

/* Whether this process lacks privilege over the host, and where its state goes by default. */
bool runtime_detect_rootless(void);
const char *runtime_default_root(struct arena *arena);
const char *runtime_report_store(struct arena *arena);
const char *container_random_id(struct arena *arena);

/* On failure nothing is left behind. */
MUST_CHECK int container_create(const struct runtime *runtime, const struct create_request *request,
				struct container **container, struct error *err);
MUST_CHECK int container_start(struct container *container, struct error *err);

/* For a request that failed before container_create, so that no earlier run's report stays in its file. */
MUST_CHECK int container_report_refusal(struct arena *arena, const struct create_request *request,
					const char *cause, struct error *err);

/* For a foreground container: relays signals and streams until it ends. */
MUST_CHECK int container_wait(struct container *container, struct verdict *verdict, struct error *err);

/* In the foreground, waits and fills the verdict. */
MUST_CHECK int container_exec(struct container *container, const struct exec_request *request,
			      struct verdict *verdict, struct error *err);

/* An unknown ID fails with the code ENOENT. A container with damaged state opens, as stopped. */
MUST_CHECK int container_open(const struct runtime *runtime, const char *id, struct container **container,
			      struct error *err);
void container_close(struct container *container);

/* The IDs in the state directory, sorted. */
MUST_CHECK int container_list(const struct runtime *runtime, struct strings *ids, struct error *err);

MUST_CHECK int container_kill(struct container *container, int signal, bool all, struct error *err);
MUST_CHECK int container_pause(struct container *container, bool paused, struct error *err);
MUST_CHECK int container_update(struct container *container, struct cgroup_limits *limits, struct error *err);
MUST_CHECK int container_delete(struct container *container, bool force, struct error *err);

struct container_info {
	const char *id, *bundle, *rootfs, *created, *policy;
	enum status status;
	pid_t pid; /* 0 once stopped */
	uid_t owner;
	struct pairs annotations;
};

void container_describe(struct container *container, struct container_info *info);
const char *status_name(enum status status);

/* What was recorded at create: the spec as the policy left it, that policy, and the cgroup. */
MUST_CHECK int container_spec(struct container *container, struct spec **spec, struct error *err);
MUST_CHECK int container_policy(struct container *container, struct policy **policy, struct error *err);
MUST_CHECK int container_cgroup(struct container *container, struct cgroup **cgroup, struct error *err);
/* Each protection that is in force, and who gave it. */
MUST_CHECK int container_protections(struct container *container, struct protections *protections,
				     struct error *err);

/* A pidfd by which the caller can enter the container's namespaces. The container owns it. */
MUST_CHECK int container_pidfd(struct container *container, struct error *err);

/* The container's root directory as its processes see it, as an O_PATH descriptor. */
MUST_CHECK int container_open_root(struct container *container, struct error *err);
