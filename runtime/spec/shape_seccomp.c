/* The "linux.seccomp" object. Names of system calls and architectures are for seccomp/ to resolve. */
#include "runtime/spec/shapes.h"

#define MAX_ARCHITECTURES 64
#define MAX_CONDITIONS 256
#define LAST_ARGUMENT 5

static const struct shape action_shape = ONE_OF(seccomp_action_words);

static int check_errno(enum seccomp_action action, struct place errno_ret)
{
	if (errno_ret.node && action != ACTION_ERRNO && action != ACTION_TRACE)
		return REFUSE(errno_ret, "%s returns no errno", word_for(&seccomp_action_words, action));
	return 0;
}

static const struct field condition_fields[] = {
	FIELD("index", struct seccomp_condition, index, A(UNSIGNED(uint32_t, LAST_ARGUMENT)), ALWAYS_WRITTEN),
	FIELD("value", struct seccomp_condition, value, u64_shape, ALWAYS_WRITTEN),
	FIELD("valueTwo", struct seccomp_condition, value_two, u64_shape),
	FIELD("op", struct seccomp_condition, op, A(ONE_OF(seccomp_operator_words)), REQUIRED),
};

static const struct shape condition_shape = OBJECT(struct seccomp_condition, condition_fields);

static const struct field rule_fields[] = {
	FIELD("names", struct seccomp_rule, names, A(LIST(text_shape, MAX_ENTRIES)), REQUIRED),
	FIELD("action", struct seccomp_rule, action, action_shape, REQUIRED),
	FIELD("errnoRet", struct seccomp_rule, errno_ret, opt_u16_shape),
	FIELD("args", struct seccomp_rule, conditions, A(LIST(condition_shape, MAX_CONDITIONS))),
};

static int check_rule(void *value, struct place at)
{
	const struct seccomp_rule *rule = value;

	if (rule->names.len == 0)
		return REFUSE(place_member(at, "names"), "must not be empty");
	return check_errno(rule->action, place_member(at, "errnoRet"));
}

static const struct shape rule_shape = OBJECT(struct seccomp_rule, rule_fields, .check = check_rule);

static const struct field profile_fields[] = {
	FIELD("defaultAction", struct seccomp_profile, default_action, action_shape, REQUIRED),
	FIELD("defaultErrnoRet", struct seccomp_profile, default_errno_ret, opt_u16_shape),
	FIELD("architectures", struct seccomp_profile, architectures, A(LIST(text_shape, MAX_ARCHITECTURES))),
	FIELD("flags", struct seccomp_profile, flags, A(ANY_OF(seccomp_flag_words))),
	FIELD("listenerPath", struct seccomp_profile, listener_path, text_shape),
	FIELD("listenerMetadata", struct seccomp_profile, listener_metadata, long_text_shape),
	FIELD("syscalls", struct seccomp_profile, rules, A(LIST(rule_shape, MAX_ENTRIES))),
};

static int check_profile(void *value, struct place at)
{
	const struct seccomp_profile *profile = value;
	bool notifies = profile->default_action == ACTION_NOTIFY;

	EACH(rule, profile->rules)
		notifies |= rule->action == ACTION_NOTIFY;
	if (notifies && !profile->listener_path)
		return REFUSE(at, "SCMP_ACT_NOTIFY needs a listenerPath");
	if (profile->listener_metadata && !profile->listener_path)
		return REFUSE(place_member(at, "listenerMetadata"), "needs a listenerPath");
	return check_errno(profile->default_action, place_member(at, "defaultErrnoRet"));
}

const struct shape seccomp_shape = OBJECT(struct seccomp_profile, profile_fields, .check = check_profile);
