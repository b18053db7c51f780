#include "tests/unit/spec_samples.h"

#define PROCESS(members) "'process': {'cwd': '/', 'args': ['a'], " members "}"
#define LINUX(members) "'linux': {" members "}"
#define INSIDE(type, members) LINUX("'namespaces': [{'type': '" type "'}], " members)
#define RESOURCES(members) LINUX("'resources': {" members "}")
#define SECCOMP(members) LINUX("'seccomp': {'defaultAction': 'SCMP_ACT_ALLOW', " members "}")
#define MAP(container, host, size) "{'containerID': " #container ", 'hostID': " #host ", 'size': " #size "}"

static const struct {
	const char *members, *message;
} refused[] = {
	{ "'process': []", "process: expected an object, got an array" },
	{ "'process': {'args': ['a']}", "process.cwd: is required" },
	{ "'process': {'args': ['a'], 'cwd': ''}", "process.cwd: must not be empty" },
	{ "'process': {'args': ['a'], 'cwd': 'tmp'}", "process.cwd: must be an absolute path" },
	{ "'process': {'args': [], 'cwd': '/'}", "process.args: must not be empty" },
	{ "'process': {'args': [''], 'cwd': '/'}", "process.args: the executable path is empty" },
	{ "'process': {'args': ['a', null], 'cwd': '/'}", "process.args[1]: expected a string, got null" },
	{ PROCESS("'user': {'uid': '1000'}"), "process.user.uid: expected a number, got a string" },
	{ PROCESS("'user': {'uid': ''}"), "process.user.uid: expected a number, got a string" },
	{ PROCESS("'user': {'uid': 4294967295}"), "process.user.uid: expected a whole number from 0 to" },
	{ PROCESS("'user': {'gid': 4294967296}"), "process.user.gid: expected a whole number" },
	{ PROCESS("'user': {'additionalGids': [-1]}"), "process.user.additionalGids[0]: expected a whole" },
	{ PROCESS("'user': {'umask': 777}"), "process.user.umask: expected a whole number from 0 to 511" },
	{ PROCESS("'terminal': 'true'"), "process.terminal: expected true or false" },
	{ PROCESS("'env': ['A']"), "process.env[0]: expected NAME=VALUE" },
	{ PROCESS("'env': ['=a']"), "process.env[0]: expected NAME=VALUE" },
	{ PROCESS("'capabilities': {'ambient': 'CAP_KILL'}"),
	  "process.capabilities.ambient: expected an array" },
	{ PROCESS("'rlimits': [{'type': 'RLIMIT_NOFILES'}]"), "did you mean \"RLIMIT_NOFILE\"" },
	{ PROCESS("'rlimits': [{'type': 'RLIMIT_AS', 'soft': 1}]"), "process.rlimits[0].hard: is required" },
	{ PROCESS("'rlimits': [{'type': 'RLIMIT_AS', 'soft': 2, 'hard': 1}]"), "above the hard one" },
	{ PROCESS("'rlimits': [{'type': 'RLIMIT_AS', 'soft': 1, 'hard': 1}, {'type': 'RLIMIT_AS', 'soft': 1, "
		  "'hard': 1}]"),
	  "process.rlimits: RLIMIT_AS is listed twice" },
	{ PROCESS("'oomScoreAdj': 1001"), "process.oomScoreAdj: expected a whole number from -1000" },
	{ PROCESS("'apparmorProfile': 'a\\nb'"), "process.apparmorProfile: must not contain a newline" },
	{ PROCESS("'scheduler': {'policy': 'SCHED_OTHER', 'nice': 20}"), "process.scheduler.nice" },
	{ PROCESS("'scheduler': {'policy': 'SCHED_OTHER', 'priority': 1}"), "applies only to SCHED_FIFO" },
	{ PROCESS("'scheduler': {'policy': 'SCHED_RR'}"), "need a priority from 1 to 99" },
	{ PROCESS("'scheduler': {'policy': 'SCHED_IDLE', 'period': 1}"), "apply only to SCHED_DEADLINE" },
	{ PROCESS("'scheduler': {'policy': 'SCHED_IDLE', 'flags': ['x']}"),
	  "flags[0]: unknown scheduling flag" },
	{ PROCESS("'ioPriority': {'class': 'IOPRIO_CLASS_BE', 'priority': 8}"),
	  "process.ioPriority.priority" },
	{ PROCESS("'execCPUAffinity': {'final': '0-'}"),
	  "process.execCPUAffinity.final: \"0-\" is not a list" },

	{ "'hostname': 'a'", "hostname: needs an entry \"uts\" in linux.namespaces" },
	{ "'domainname': 'a'", "domainname: needs an entry \"uts\"" },
	{ "'annotations': {'': 'a'}", "annotations: a key must have 1 to" },
	{ "'annotations': {'a': 1}", "annotations.a: expected a string, got a number" },
	{ "'hooks': {'poststop': [{'path': 'true'}]}", "hooks.poststop[0].path: must be an absolute path" },
	{ "'hooks': {'prestart': [{'path': '/a', 'timeout': 0}]}", "hooks.prestart[0].timeout" },
	{ "'mounts': [{'type': 'tmpfs'}]", "mounts[0].destination: is required" },
	{ "'mounts': [{'destination': '/a'}]", "mounts[0]: needs a type" },
	{ "'mounts': [{'destination': '/a', 'type': 'bind'}]", "mounts[0]: a bind mount needs a source" },
	{ "'mounts': [{'destination': '/a', 'type': 'proc', 'options': ['tmpcopyup']}]", "only to a tmpfs" },
	{ "'mounts': [{'destination': '/a', 'type': 'ext4', 'options': ['idmap']}]", "or a user namespace" },
	{ "'mounts': [{'destination': '/a', 'type': 'ext4', 'uidMappings': [" MAP(0, 1, 1) "]}]",
	  "given together" },

	{ LINUX("'namespaces': [{'type': 'pid'}, {'type': 'pid'}]"),
	  "namespaces[1]: \"pid\" is listed twice" },
	{ LINUX("'namespaces': [{'type': 'net'}]"), "linux.namespaces[0].type: unknown namespace" },
	{ LINUX("'namespaces': [{'type': 'pid', 'path': 'ns'}]"), "must be an absolute path" },
	{ LINUX("'uidMappings': [" MAP(0, 1, 1) "]"), "linux.uidMappings: needs an entry \"user\"" },
	{ INSIDE("user", "'uidMappings': [" MAP(0, 1, 1) "]"), "linux.gidMappings: is required" },
	{ LINUX("'uidMappings': [" MAP(0, 1, 0) "]"), "linux.uidMappings[0].size: must not be 0" },
	{ LINUX("'uidMappings': [" MAP(0, 1, 4294967295) "]"), "runs past the last ID" },
	{ LINUX("'gidMappings': [" MAP(0, 10, 5) "," MAP(5, 14, 1) "]"), "entries 0 and 1 overlap" },
	{ LINUX("'timeOffsets': {'boottime': {}}"), "linux.timeOffsets: needs an entry \"time\"" },
	{ INSIDE("time", "'timeOffsets': {'realtime': {}}"), "linux.timeOffsets.realtime: only the" },
	{ INSIDE("time", "'timeOffsets': {'boottime': {'nanosecs': 1000000000}}"), "boottime.nanosecs" },
	{ LINUX("'namespaces': [{'type': 'time', 'path': '/a'}], 'timeOffsets': {'boottime': {}}"),
	  "joined by path" },
	{ LINUX("'netDevices': {'eth0': {}}"), "linux.netDevices: needs an entry \"network\"" },
	{ INSIDE("network", "'netDevices': {'a/b': {}}"), "is not a valid interface name" },
	{ INSIDE("network", "'netDevices': {'a': {'name': '0123456789abcdef'}}"),
	  "has 16 bytes; the limit is 15" },
	{ LINUX("'devices': [{'path': '/a', 'type': 'c'}]"), "linux.devices[0]: needs major and minor" },
	{ LINUX("'devices': [{'path': '/a', 'type': 'b', 'major': 4096, 'minor': 0}]"), "devices[0].major" },
	{ LINUX("'sysctl': {'vm.swappiness': '1'}"), "linux.sysctl.vm.swappiness: belongs to no namespace" },
	{ INSIDE("network", "'sysctl': {'network.a': '1'}"), "belongs to no namespace" },
	{ INSIDE("network", "'sysctl': {'net/../vm/swappiness': '1'}"), "no part of the name" },
	{ INSIDE("network", "'sysctl': {'net.//.vm.swappiness': '1'}"), "no part of the name" },
	{ INSIDE("network", "'sysctl': {'net.a': '1\\n2'}"), "must not contain a newline" },
	{ INSIDE("network", "'sysctl': {'kernel.sem': '1'}"), "kernel.sem: needs an entry \"ipc\"" },
	{ "'hostname': 'a', " INSIDE("uts", "'sysctl': {'kernel.hostname': 'b'}"),
	  "differs from the config's" },
	{ LINUX("'maskedPaths': ['proc/kcore']"), "linux.maskedPaths[0]: must be an absolute path" },
	{ LINUX("'rootfsPropagation': 'ro'"), "linux.rootfsPropagation: unknown propagation" },
	{ LINUX("'personality': {'domain': 'LINUX', 'flags': ['a']}"),
	  "personality.flags: the specification" },
	{ LINUX("'memoryPolicy': {'mode': 'MPOL_BIND'}"), "linux.memoryPolicy: MPOL_BIND needs nodes" },
	{ LINUX("'memoryPolicy': {'mode': 'MPOL_LOCAL', 'nodes': '0'}"), "MPOL_LOCAL takes no nodes" },
	{ LINUX("'intelRdt': {'closID': '..'}"), "linux.intelRdt.closID" },
	{ LINUX("'intelRdt': {'memBwSchema': 'L3:0=f'}"), "must start with \"MB:\"" },

	{ RESOURCES("'memory': {'limit': '512m'}"), "linux.resources.memory.limit: expected a number" },
	{ RESOURCES("'memory': {'limit': 1.5}"), "linux.resources.memory.limit: expected a whole number" },
	{ RESOURCES("'memory': {'swap': -2}"), "linux.resources.memory.swap: expected a whole number" },
	{ RESOURCES("'cpu': {'cpus': '0\\n1'}"), "must not contain a newline" },
	{ RESOURCES("'devices': [{'allow': true, 'access': 'rx'}]"), "devices[0].access: expected letters" },
	{ RESOURCES("'blockIO': {'weightDevice': [{'major': 8, 'minor': 0}]}"),
	  "needs weight or leafWeight" },
	{ RESOURCES("'hugepageLimits': [{'pageSize': '../2MB', 'limit': 1}]"), "pageSize: expected a size" },
	{ RESOURCES("'network': {'priorities': [{'name': 'a 1', 'priority': 1}]}"), "must be one word" },
	{ RESOURCES("'rdma': {'a': {}}"), "needs hcaHandles or hcaObjects" },
	{ RESOURCES("'unified': {'../memory.max': '1'}"), "expected the name of a cgroup file" },

	{ LINUX("'seccomp': {}"), "linux.seccomp.defaultAction: is required" },
	{ SECCOMP("'defaultErrnoRet': 1"), "defaultErrnoRet: SCMP_ACT_ALLOW returns no errno" },
	{ SECCOMP("'listenerMetadata': 'a'"), "linux.seccomp.listenerMetadata: needs a listenerPath" },
	{ SECCOMP("'syscalls': [{'names': [], 'action': 'SCMP_ACT_LOG'}]"), "names: must not be empty" },
	{ SECCOMP("'syscalls': [{'names': ['a'], 'action': 'SCMP_ACT_NOTIFY'}]"), "needs a listenerPath" },
	{ SECCOMP("'syscalls': [{'names': ['a'], 'action': 'SCMP_ACT_LOG', 'args': [{'index': 6}]}]"),
	  "linux.seccomp.syscalls[0].args[0].index: expected a whole number from 0 to 5" },
};

TEST_EACH(a_bad_config_is_refused_with_its_field, refused, row)
{
	struct spec spec;

	ASSERT_FAILS(read_config_with(row->members, &spec), row->message);
}

static const char *const other_versions[] = { "2.0.0", "0.5.0", "1", "1.x", "10.0.0", "invalid" };

TEST_EACH(only_version_one_is_read, other_versions, version)
{
	struct json *root = sample_tree("every-field");
	struct spec spec;

	root->first->text = *version;
	ASSERT_FAILS(spec_read(arena, root, &spec, err), "ociVersion: expected a version 1.x");
}

static void refuse_each_string_when_huge(struct json *root, struct json *node, const char *huge)
{
	const char *text = node->text;
	struct spec spec;

	if (node->type == JSON_STRING) {
		node->text = huge;
		ASSERT_FAILS(spec_read(arena, root, &spec, err), node->key ? node->key : node->parent->key);
		node->text = text;
	}
	for (struct json *child = node->first; child; child = child->next)
		refuse_each_string_when_huge(root, child, huge);
}

TEST(an_oversized_string_is_refused_in_every_field)
{
	const size_t length = (size_t)1024 * 1024 + 1;
	struct json *root = sample_tree("every-field");

	refuse_each_string_when_huge(root, root, memset(arena_alloc(arena, length + 1), '/', length));
}
