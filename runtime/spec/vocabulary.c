#include "runtime/spec/vocabulary.h"

#include "runtime/base/text.h"
#include "runtime/spec/spec.h"

#include <linux/capability.h>
#include <linux/ioprio.h>
#include <linux/mempolicy.h>
#include <linux/personality.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Numbers that the headers of the oldest supported kernel lack. */
#define KERNEL_SCHED_ISO 4
#define KERNEL_MPOL_PREFERRED_MANY 5
#define KERNEL_MPOL_WEIGHTED_INTERLEAVE 6
#define KERNEL_SECCOMP_WAIT_KILLABLE_RECV (1U << 5)

// clang-format off
#define WORD(constant) { #constant, constant }
#define VOCABULARY(noun, table) { noun, table, ARRAY_LEN(table) }
// clang-format on

static const struct word capability_table[] = {
	WORD(CAP_CHOWN),
	WORD(CAP_DAC_OVERRIDE),
	WORD(CAP_DAC_READ_SEARCH),
	WORD(CAP_FOWNER),
	WORD(CAP_FSETID),
	WORD(CAP_KILL),
	WORD(CAP_SETGID),
	WORD(CAP_SETUID),
	WORD(CAP_SETPCAP),
	WORD(CAP_LINUX_IMMUTABLE),
	WORD(CAP_NET_BIND_SERVICE),
	WORD(CAP_NET_BROADCAST),
	WORD(CAP_NET_ADMIN),
	WORD(CAP_NET_RAW),
	WORD(CAP_IPC_LOCK),
	WORD(CAP_IPC_OWNER),
	WORD(CAP_SYS_MODULE),
	WORD(CAP_SYS_RAWIO),
	WORD(CAP_SYS_CHROOT),
	WORD(CAP_SYS_PTRACE),
	WORD(CAP_SYS_PACCT),
	WORD(CAP_SYS_ADMIN),
	WORD(CAP_SYS_BOOT),
	WORD(CAP_SYS_NICE),
	WORD(CAP_SYS_RESOURCE),
	WORD(CAP_SYS_TIME),
	WORD(CAP_SYS_TTY_CONFIG),
	WORD(CAP_MKNOD),
	WORD(CAP_LEASE),
	WORD(CAP_AUDIT_WRITE),
	WORD(CAP_AUDIT_CONTROL),
	WORD(CAP_SETFCAP),
	WORD(CAP_MAC_OVERRIDE),
	WORD(CAP_MAC_ADMIN),
	WORD(CAP_SYSLOG),
	WORD(CAP_WAKE_ALARM),
	WORD(CAP_BLOCK_SUSPEND),
	WORD(CAP_AUDIT_READ),
	WORD(CAP_PERFMON),
	WORD(CAP_BPF),
	WORD(CAP_CHECKPOINT_RESTORE),
};
const struct vocabulary capability_words = VOCABULARY("capability", capability_table);

static const struct word rlimit_table[] = {
	WORD(RLIMIT_AS),     WORD(RLIMIT_CORE),   WORD(RLIMIT_CPU),        WORD(RLIMIT_DATA),
	WORD(RLIMIT_FSIZE),  WORD(RLIMIT_LOCKS),  WORD(RLIMIT_MEMLOCK),    WORD(RLIMIT_MSGQUEUE),
	WORD(RLIMIT_NICE),   WORD(RLIMIT_NOFILE), WORD(RLIMIT_NPROC),      WORD(RLIMIT_RSS),
	WORD(RLIMIT_RTPRIO), WORD(RLIMIT_RTTIME), WORD(RLIMIT_SIGPENDING), WORD(RLIMIT_STACK),
};
const struct vocabulary rlimit_words = VOCABULARY("rlimit", rlimit_table);

static const struct word namespace_table[] = {
	{ "user", NS_USER }, { "mount", NS_MOUNT }, { "pid", NS_PID },       { "network", NS_NET },
	{ "ipc", NS_IPC },   { "uts", NS_UTS },     { "cgroup", NS_CGROUP }, { "time", NS_TIME },
};
const struct vocabulary namespace_words = VOCABULARY("namespace", namespace_table);

static const struct word propagation_table[] = {
	{ "private", MS_PRIVATE },       { "rprivate", MS_PRIVATE | MS_REC },
	{ "shared", MS_SHARED },         { "rshared", MS_SHARED | MS_REC },
	{ "slave", MS_SLAVE },           { "rslave", MS_SLAVE | MS_REC },
	{ "unbindable", MS_UNBINDABLE }, { "runbindable", MS_UNBINDABLE | MS_REC },
};
const struct vocabulary propagation_words = VOCABULARY("propagation", propagation_table);

static const struct word scheduler_policy_table[] = {
	{ "SCHED_OTHER", SCHED_NORMAL },   WORD(SCHED_FIFO), WORD(SCHED_RR),       WORD(SCHED_BATCH),
	{ "SCHED_ISO", KERNEL_SCHED_ISO }, WORD(SCHED_IDLE), WORD(SCHED_DEADLINE),
};
const struct vocabulary scheduler_policy_words = VOCABULARY("scheduling policy", scheduler_policy_table);

static const struct word scheduler_flag_table[] = {
	WORD(SCHED_FLAG_RESET_ON_FORK),  WORD(SCHED_FLAG_RECLAIM),     WORD(SCHED_FLAG_DL_OVERRUN),
	WORD(SCHED_FLAG_KEEP_POLICY),    WORD(SCHED_FLAG_KEEP_PARAMS), WORD(SCHED_FLAG_UTIL_CLAMP_MIN),
	WORD(SCHED_FLAG_UTIL_CLAMP_MAX),
};
const struct vocabulary scheduler_flag_words = VOCABULARY("scheduling flag", scheduler_flag_table);

static const struct word io_class_table[] = {
	WORD(IOPRIO_CLASS_RT),
	WORD(IOPRIO_CLASS_BE),
	WORD(IOPRIO_CLASS_IDLE),
};
const struct vocabulary io_class_words = VOCABULARY("I/O class", io_class_table);

static const struct word personality_table[] = {
	{ "LINUX", PER_LINUX },
	{ "LINUX32", PER_LINUX32 },
};
const struct vocabulary personality_words = VOCABULARY("execution domain", personality_table);

static const struct word memory_mode_table[] = {
	WORD(MPOL_DEFAULT),    WORD(MPOL_BIND),
	WORD(MPOL_INTERLEAVE), { "MPOL_WEIGHTED_INTERLEAVE", KERNEL_MPOL_WEIGHTED_INTERLEAVE },
	WORD(MPOL_PREFERRED),  { "MPOL_PREFERRED_MANY", KERNEL_MPOL_PREFERRED_MANY },
	WORD(MPOL_LOCAL),
};
const struct vocabulary memory_mode_words = VOCABULARY("memory policy", memory_mode_table);

static const struct word memory_flag_table[] = {
	WORD(MPOL_F_NUMA_BALANCING),
	WORD(MPOL_F_RELATIVE_NODES),
	WORD(MPOL_F_STATIC_NODES),
};
const struct vocabulary memory_flag_words = VOCABULARY("memory policy flag", memory_flag_table);

static const struct word device_node_table[] = {
	{ "c", S_IFCHR },
	{ "u", S_IFCHR },
	{ "b", S_IFBLK },
	{ "p", S_IFIFO },
};
const struct vocabulary device_node_words = VOCABULARY("device type", device_node_table);

static const struct word device_class_table[] = {
	{ "a", DEVICE_ALL },
	{ "c", DEVICE_CHAR },
	{ "b", DEVICE_BLOCK },
};
const struct vocabulary device_class_words = VOCABULARY("device type", device_class_table);

static const struct word seccomp_action_table[] = {
	{ "SCMP_ACT_KILL", ACTION_KILL_THREAD },
	{ "SCMP_ACT_KILL_THREAD", ACTION_KILL_THREAD },
	{ "SCMP_ACT_KILL_PROCESS", ACTION_KILL_PROCESS },
	{ "SCMP_ACT_TRAP", ACTION_TRAP },
	{ "SCMP_ACT_ERRNO", ACTION_ERRNO },
	{ "SCMP_ACT_NOTIFY", ACTION_NOTIFY },
	{ "SCMP_ACT_TRACE", ACTION_TRACE },
	{ "SCMP_ACT_LOG", ACTION_LOG },
	{ "SCMP_ACT_ALLOW", ACTION_ALLOW },
};
const struct vocabulary seccomp_action_words = VOCABULARY("action", seccomp_action_table);

static const struct word seccomp_operator_table[] = {
	{ "SCMP_CMP_NE", COMPARE_NE },
	{ "SCMP_CMP_LT", COMPARE_LT },
	{ "SCMP_CMP_LE", COMPARE_LE },
	{ "SCMP_CMP_EQ", COMPARE_EQ },
	{ "SCMP_CMP_GE", COMPARE_GE },
	{ "SCMP_CMP_GT", COMPARE_GT },
	{ "SCMP_CMP_MASKED_EQ", COMPARE_MASKED_EQ },
};
const struct vocabulary seccomp_operator_words = VOCABULARY("operator", seccomp_operator_table);

static const struct word seccomp_flag_table[] = {
	WORD(SECCOMP_FILTER_FLAG_TSYNC),
	WORD(SECCOMP_FILTER_FLAG_LOG),
	WORD(SECCOMP_FILTER_FLAG_SPEC_ALLOW),
	{ "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV", KERNEL_SECCOMP_WAIT_KILLABLE_RECV },
};
const struct vocabulary seccomp_flag_words = VOCABULARY("seccomp flag", seccomp_flag_table);

const struct word *word_named(const struct vocabulary *vocabulary, const char *name)
{
	for (size_t i = 0; i < vocabulary->count; i++)
		if (strcmp(vocabulary->words[i].name, name) == 0)
			return &vocabulary->words[i];
	return NULL;
}

const char *word_for(const struct vocabulary *vocabulary, unsigned value)
{
	for (size_t i = 0; i < vocabulary->count; i++)
		if (vocabulary->words[i].value == value)
			return vocabulary->words[i].name;
	return NULL;
}

int word_parse(const struct vocabulary *vocabulary, const char *name, unsigned *value, struct error *err)
{
	const struct word *word = word_named(vocabulary, name);
	struct suggestion nearest = { .typed = name };

	if (word) {
		*value = word->value;
		return 0;
	}
	for (size_t i = 0; i < vocabulary->count; i++)
		suggestion_offer(&nearest, vocabulary->words[i].name);
	if (nearest.best)
		return FAIL(err, "unknown %s \"%.80s\"; did you mean \"%s\"?", vocabulary->noun, name,
			    nearest.best);
	return FAIL(err, "unknown %s \"%.80s\"", vocabulary->noun, name);
}

const char *namespace_name(enum namespace_type type)
{
	return word_for(&namespace_words, type);
}

const char *rlimit_name(int type)
{
	return word_for(&rlimit_words, (unsigned)type);
}

const char *capability_name(unsigned number)
{
	return word_for(&capability_words, number);
}

int capability_number(const char *name)
{
	const struct word *word = word_named(&capability_words, name);

	return word ? (int)word->value : -1;
}
