#include "runtime/tools/register/engine.h"

#include "runtime/base/path.h"
#include "runtime/base/text.h"

#include <stdlib.h>
#include <unistd.h>

#define TRY_WITH_KUBECTL                                                                                     \
	"echo '{\"apiVersion\": \"node.k8s.io/v1\", \"kind\": \"RuntimeClass\", "                            \
	"\"metadata\": {\"name\": \"sbx\"}, \"handler\": \"sbx\"}' | kubectl apply -f - && "                 \
	"kubectl run try-sbx --rm -i --restart=Never --image=busybox "                                       \
	"--overrides='{\"spec\": {\"runtimeClassName\": \"sbx\"}}' -- id"

const char *const engine_runtimes[] = { "sbx", "sbx-networked", "sbx-oci", NULL };

static const struct engine engines[] = {
	{
		.name = "docker",
		.config = "/etc/docker/daemon.json",
		.reload = "systemctl reload docker",
		.trial = "docker run --rm --runtime=sbx busybox id",
		.edit = docker_edit,
	},
	{
		/* Not a drop-in: in version 2 an imported file replaces a plugin's whole section. */
		.name = "containerd",
		.config = "/etc/containerd/config.toml",
		.reload = "systemctl restart containerd",
		.trial = TRY_WITH_KUBECTL,
		.edit = containerd_edit,
	},
	{
		.name = "crio",
		.config = "/etc/crio/crio.conf.d/50-sbx.conf",
		.reload = "systemctl restart crio",
		.trial = TRY_WITH_KUBECTL,
		.edit = crio_edit,
	},
	{
		.name = "podman",
		.config = "/etc/containers/containers.conf.d/50-sbx.conf",
		.user_config = "containers/containers.conf.d/50-sbx.conf",
		.trial = "podman --runtime=sbx run --rm busybox id",
		.edit = podman_edit,
	},
};

int engine_find(const char *name, const struct engine **engine, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_LEN(engines); i++) {
		if (text_equal(name, engines[i].name)) {
			*engine = &engines[i];
			return 0;
		}
		suggestion_offer(&suggestion, engines[i].name);
	}
	if (suggestion.best)
		return FAIL(err, "unknown engine \"%.40s\"; did you mean \"%s\"?", name, suggestion.best);
	return FAIL(err, "unknown engine \"%.40s\": expected docker, containerd, crio or podman", name);
}

const char *engine_config_path(struct arena *arena, const struct engine *engine)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (!engine->user_config || geteuid() == 0 || (text_empty(base) && text_empty(home)))
		return engine->config;
	return path_from(arena, text_empty(base) ? path_from(arena, home, ".config") : base,
			 engine->user_config);
}

bool engine_runtime_is_ours(const char *name)
{
	for (size_t i = 0; engine_runtimes[i]; i++)
		if (text_equal(name, engine_runtimes[i]))
			return true;
	return false;
}
