/* What sbx understands, from the tables that it parses with. It says nothing of this host. */
#include "runtime/cli/command.h"
#include "runtime/cli/output.h"
#include "runtime/spec/mount_options.h"
#include "runtime/spec/vocabulary.h"
#include "seccomp/names.h"

static void put_words(struct json_writer *out, const char *key, const struct vocabulary *vocabulary)
{
	json_open_array(out, key);
	for (size_t i = 0; i < vocabulary->count; i++)
		json_put_string(out, NULL, vocabulary->words[i].name);
	json_close_array(out);
}

/* An object whose members are all true. */
#define PUT_SUPPORTED(out, key, ...) put_supported(out, key, (const char *const[]){ __VA_ARGS__, NULL })

static void put_supported(struct json_writer *out, const char *key, const char *const *members)
{
	json_open_object(out, key);
	for (; *members; members++)
		json_put_bool(out, *members, true);
	json_close_object(out);
}

static void put_seccomp(struct json_writer *out)
{
	json_open_object(out, "seccomp");
	json_put_bool(out, "enabled", true);
	put_words(out, "actions", &seccomp_action_words);
	put_words(out, "operators", &seccomp_operator_words);
	json_open_array(out, "archs");
	for (const char *const *name = seccomp_architectures; *name; name++)
		json_put_string(out, NULL, *name);
	json_close_array(out);
	put_words(out, "knownFlags", &seccomp_flag_words);
	json_close_object(out);
}

static void put_linux(struct json_writer *out)
{
	json_open_object(out, "linux");
	put_words(out, "namespaces", &namespace_words);
	put_words(out, "capabilities", &capability_words);
	PUT_SUPPORTED(out, "cgroup", "v1", "v2", "systemd", "systemdUser", "rdma");
	put_seccomp(out);
	PUT_SUPPORTED(out, "apparmor", "enabled");
	PUT_SUPPORTED(out, "selinux", "enabled");
	PUT_SUPPORTED(out, "intelRdt", "enabled", "schemata", "monitoring");
	PUT_SUPPORTED(out, "netDevices", "enabled");

	json_open_object(out, "memoryPolicy");
	put_words(out, "modes", &memory_mode_words);
	put_words(out, "flags", &memory_flag_words);
	json_close_object(out);

	json_open_object(out, "mountExtensions");
	PUT_SUPPORTED(out, "idmap", "enabled");
	json_close_object(out);
	json_close_object(out);
}

static int run_features(const struct call *call, struct error *err)
{
	struct json_writer *out = json_writer_new(call->arena, JSON_INDENTED);

	(void)err;
	json_open_object(out, NULL);
	json_put_string(out, "ociVersionMin", "1.0.0");
	json_put_string(out, "ociVersionMax", OCI_VERSION);

	json_open_array(out, "hooks");
	for (enum hook_stage stage = 0; stage < HOOK_STAGES; stage++)
		json_put_string(out, NULL, hook_stage_name(stage));
	json_close_array(out);

	json_open_array(out, "mountOptions");
	for (size_t i = 0; mount_option_name(i); i++)
		json_put_string(out, NULL, mount_option_name(i));
	json_close_array(out);

	put_linux(out);

	json_open_object(out, "annotations");
	json_put_string(out, "io.github.seccomp.libseccomp.version", seccomp_library_version(call->arena));
	json_close_object(out);

	/* A name that ends in a dot is a prefix. */
	json_open_array(out, "potentiallyUnsafeConfigAnnotations");
	json_put_string(out, NULL, "org.systemd.property.");
	json_close_array(out);

	json_close_object(out);
	print_json(out);
	return 0;
}

const struct command features_command = {
	.name = "features",
	.summary = "print the OCI features that sbx understands, as JSON",
	.details = "To learn what this host can enforce, run \"sbx doctor\".\n",
	.examples = "sbx features | jq .mountOptions\n",
	.run = run_features,
};
