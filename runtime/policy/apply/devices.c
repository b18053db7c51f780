/* Device nodes, and the cgroup's rules for opening them. */
#include "runtime/base/text.h"
#include "runtime/policy/apply/step.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define PTY_MAJOR 136
#define ANY (-1)
#define WAY_OUT "drop --device, or list it in a policy's \"devices\""

/* null, zero, full, random, urandom, tty, console and ptmx. */
static const struct {
	int major, minor;
} standard[] = { { 1, 3 }, { 1, 5 }, { 1, 7 }, { 1, 8 }, { 1, 9 }, { 5, 0 }, { 5, 1 }, { 5, 2 } };

bool device_is_allowed(const struct tightening *job, unsigned type, int64_t major, int64_t minor)
{
	for (size_t i = 0; i < ARRAY_LEN(standard); i++)
		if (type == S_IFCHR && major == standard[i].major && minor == standard[i].minor)
			return true;
	if (!job->facts) {
		/* An update may repeat what create let through. */
		EACH(device, job->spec->devices)
			if (device->type == type && device->major == major && device->minor == minor)
				return true;
		return false;
	}
	EACH(device, job->facts->devices)
		if ((device->mode & S_IFMT) == type && major(device->device) == major &&
		    minor(device->device) == minor)
			return true;
	return false;
}

static int64_t number_or_any(struct opt_i64 number)
{
	return number.set ? number.value : ANY;
}

static bool is_deny_all(const struct device_rule *rule)
{
	return !rule->allow && rule->type == DEVICE_ALL && number_or_any(rule->major) == ANY &&
	       number_or_any(rule->minor) == ANY && rule->access == DEVICE_ANY_ACCESS;
}

static bool rule_is_allowed(const struct tightening *job, const struct device_rule *rule)
{
	int64_t major = number_or_any(rule->major);

	if (!rule->allow || (rule->type == DEVICE_CHAR && major == PTY_MAJOR))
		return true;
	return rule->type != DEVICE_ALL &&
	       device_is_allowed(job, rule->type == DEVICE_CHAR ? S_IFCHR : S_IFBLK, major,
				 number_or_any(rule->minor));
}

/*
 * Engines allow mknod of anything, and some /dev/net/tun. Hardening guides pass "c *:* rwm"
 * in the belief that it denies: dropping it does what they meant.
 */
static bool rule_is_unmeant(const struct device_rule *rule)
{
	int64_t major = number_or_any(rule->major), minor = number_or_any(rule->minor);

	return rule->access == DEVICE_MKNOD ||
	       (rule->type == DEVICE_CHAR && (major == ANY || (major == 10 && minor == 200)));
}

int tighten_device_rules(struct tightening *job, struct device_rules *rules)
{
	size_t kept = 0;

	EACH(rule, *rules) {
		if (rule_is_allowed(job, rule))
			rules->at[kept++] = *rule;
		else if (!rule_is_unmeant(rule))
			return policy_forbids(job, WAY_OUT,
					      "access to host devices (linux.resources.devices[%td])",
					      rule - rules->at);
	}
	rules->len = kept;
	return 0;
}

/* Only the host's root can filter devices. Anyone else's sandbox can open no more than they can. */
static void deny_the_rest(struct tightening *job, struct device_rules *rules)
{
	if (!job->facts->needs_host_root || (rules->len > 0 && is_deny_all(rules->at)))
		return;
	(void)VEC_ADD(job->arena, rules);
	memmove(rules->at + 1, rules->at, (rules->len - 1) * sizeof(*rules->at));
	rules->at[0] = (struct device_rule){ .access = DEVICE_ANY_ACCESS };
}

int tighten_devices(struct tightening *job)
{
	struct device_rules *rules = &job->spec->limits.devices;
	size_t asked = rules->len;
	struct strings names = { 0 };

	if (!job->policy->confine)
		return 0;
	if (job->spec->net_devices.len > 0)
		return policy_forbids(job, "drop it, or run trusted code with sbx-oci",
				      "the host's network device %s (linux.netDevices)",
				      job->spec->net_devices.at[0].host_name);
	VEC_PUSH(job->arena, &names, "standard");
	EACH(device, job->spec->devices) {
		if (device->type != S_IFIFO &&
		    !device_is_allowed(job, device->type, device->major, device->minor))
			return policy_forbids(job, WAY_OUT, "the host device %s (linux.devices[%td])",
					      device->path, device - job->spec->devices.at);
		VEC_PUSH(job->arena, &names, device->path);
	}
	if (tighten_device_rules(job, rules) < 0)
		return -1;

	size_t kept = rules->len;
	deny_the_rest(job, rules);
	note_protection(job, "devices", text_join(job->arena, &names, ""),
			policy_if(asked != kept || kept != rules->len));
	return 0;
}
