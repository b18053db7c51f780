#include "runtime/linux/creds.h"

#include <grp.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(capability) (UINT64_C(1) << (capability))
#define AUTO_CAPS __attribute__((cleanup(free_caps)))
#define NOBODY 65534U

static void free_caps(cap_t *caps)
{
	cap_free(*caps);
}

uint64_t capabilities_known(void)
{
	return cap_max_bits() >= 64 ? UINT64_MAX : BIT(cap_max_bits()) - 1;
}

int capabilities_held(uint64_t *held, struct error *err)
{
	AUTO_CAPS cap_t own = cap_get_proc();

	if (!own)
		return FAIL_ERRNO(err, "read own capabilities");
	*held = 0;
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++) {
		cap_flag_value_t value;

		if (cap_get_flag(own, capability, CAP_PERMITTED, &value) == 0 && value == CAP_SET)
			*held |= BIT(capability);
	}
	return 0;
}

static int raise_flags(cap_t caps, cap_flag_t set, uint64_t mask)
{
	for (; mask; mask &= mask - 1) {
		cap_value_t capability = __builtin_ctzll(mask);

		if (cap_set_flag(caps, set, 1, &capability, CAP_SET) < 0)
			return -1;
	}
	return 0;
}

static cap_t make_caps(const struct capability_sets *sets, uint64_t extra)
{
	cap_t caps = cap_init();

	if (caps && raise_flags(caps, CAP_EFFECTIVE, sets->effective | extra) == 0 &&
	    raise_flags(caps, CAP_PERMITTED, sets->permitted | extra) == 0 &&
	    raise_flags(caps, CAP_INHERITABLE, sets->inheritable) == 0)
		return caps;
	cap_free(caps);
	return NULL;
}

static int limit_bounding_set(const struct capability_sets *sets)
{
	/* Nothing outside the bounding set can become inheritable later. */
	if (sets->inheritable & ~sets->bounding) {
		AUTO_CAPS cap_t own = cap_get_proc();

		if (!own || raise_flags(own, CAP_INHERITABLE, sets->inheritable) < 0 || cap_set_proc(own) < 0)
			return -1;
	}
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		if (!(sets->bounding & BIT(capability)) && cap_drop_bound(capability) < 0)
			return -1;
	return 0;
}

static int set_capabilities(const struct capability_sets *sets, uint64_t extra)
{
	AUTO_CAPS cap_t caps = make_caps(sets, extra);

	if (!caps || cap_set_proc(caps) < 0)
		return -1;
	/* With nothing inheritable, the kernel has emptied the ambient set already. */
	if (sets->inheritable && cap_reset_ambient() < 0)
		return -1;
	for (uint64_t mask = sets->ambient; mask; mask &= mask - 1)
		if (cap_set_ambient(__builtin_ctzll(mask), CAP_SET) < 0)
			return -1;
	return 0;
}

static int set_groups(const struct credentials *credentials, struct error *err)
{
	const struct user_spec *user = credentials->user;

	if (!credentials->keeps_groups && setgroups(user->groups.len, user->groups.at) < 0) {
		bool asks_for_none = errno == EPERM && credentials->groups_may_be_fixed;

		EACH(group, user->groups)
			asks_for_none = asks_for_none && *group == user->gid;
		if (!asks_for_none)
			return FAIL_ERRNO(err, "process.user.additionalGids");
	}
	if (setresgid(user->gid, user->gid, user->gid) < 0)
		return errno == EINVAL ? FAIL(err, "process.user.gid: %u is not mapped in the user namespace",
					      user->gid)
				       : FAIL_ERRNO(err, "process.user.gid");
	return 0;
}

/* Each step needs a capability that a later one removes. outer_uid is the real and the saved ID. */
static int assume(const struct credentials *credentials, uid_t outer_uid, uint64_t extra, struct error *err)
{
	uid_t uid = credentials->user->uid;

	if (limit_bounding_set(&credentials->capabilities) < 0)
		return FAIL_ERRNO(err, "process.capabilities.bounding");
	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0)
		return FAIL_ERRNO(err, "keep capabilities across the change of user");
	if (set_groups(credentials, err) < 0)
		return -1;
	/* A user namespace may map no second ID. */
	if (setresuid(outer_uid, uid, outer_uid) < 0 && (errno != EINVAL || setresuid(uid, uid, uid) < 0))
		return errno == EINVAL
			       ? FAIL(err, "process.user.uid: %u is not mapped in the user namespace", uid)
			       : FAIL_ERRNO(err, "process.user.uid");
	if (set_capabilities(&credentials->capabilities, extra) < 0)
		return FAIL_ERRNO(err, "process.capabilities");
	return 0;
}

int credentials_assume(const struct credentials *credentials, cap_t *final, struct error *err)
{
	if (final) {
		*final = make_caps(&credentials->capabilities, 0);
		if (!*final)
			return FAIL_ERRNO(err, "process.capabilities");
	}
	return assume(credentials, credentials->user->uid, final ? BIT(CAP_SYS_ADMIN) : 0, err);
}

int credentials_finish(cap_t final, struct error *err)
{
	return cap_set_proc(final) < 0 ? FAIL_ERRNO(err, "process.capabilities") : 0;
}

int credentials_assume_beside(const struct credentials *workload, struct error *err)
{
	/* A signal is allowed when the sender's effective ID is the target's real or saved one. */
	const struct user_spec user = { .uid = workload->user->uid, .gid = workload->user->gid };
	uint64_t kept = workload->capabilities.permitted & BIT(CAP_SETUID) ? BIT(CAP_KILL) : 0;
	const struct credentials own = {
		.user = &user,
		.capabilities = { .effective = kept, .permitted = kept },
		.groups_may_be_fixed = workload->groups_may_be_fixed,
	};

	return assume(&own, user.uid == NOBODY ? NOBODY - 1 : NOBODY, 0, err);
}

int keyring_renew(struct error *err)
{
	if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) < 0 && errno != ENOSYS)
		return FAIL_ERRNO(err, "make a session keyring (--no-new-keyring goes without)");
	return 0;
}
