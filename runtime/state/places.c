/* Where state goes by default, and what a container may be called. */
#include "runtime/base/clock.h"
#include "runtime/base/id_map.h"
#include "runtime/base/text.h"
#include "runtime/state/container.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

bool runtime_detect_rootless(void)
{
	return !caller_is_host_root();
}

const char *runtime_default_root(struct arena *arena)
{
	const char *session = getenv("XDG_RUNTIME_DIR");

	if (session && session[0] == '/' && runtime_detect_rootless())
		return arena_printf(arena, "%s/sbx", session);
	return geteuid() == 0 ? "/run/sbx" : arena_printf(arena, "/tmp/sbx-%u", geteuid());
}

const char *container_random_id(struct arena *arena)
{
	uint64_t random;

	if (getrandom(&random, sizeof(random), GRND_INSECURE) < 0)
		random = clock_ns(CLOCK_REALTIME) * (uint64_t)getpid();
	return arena_printf(arena, "%016" PRIx64, random);
}

int container_id_check(const char *id, struct error *err)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";

	if (text_empty(id))
		return FAIL(err, "container id cannot be empty");
	/* Names that start with a dot are sbx's own. */
	if (id[0] == '.' || id[strspn(id, allowed)] != '\0' || strlen(id) > NAME_MAX)
		return FAIL(err,
			    "invalid container ID format: \"%.80s\": use at most %d letters, digits and _+-. "
			    "and no leading dot",
			    id, NAME_MAX);
	return 0;
}

const char *status_name(enum status status)
{
	static const char *const names[] = { "creating", "created", "running", "paused", "stopped" };

	return names[status];
}
