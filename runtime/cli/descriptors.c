#include "runtime/cli/descriptors.h"

#include "runtime/base/fd.h"
#include "runtime/base/number.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_STREAMS 3

int open_standard_streams(struct error *err)
{
	for (int fd = 0; fd < STANDARD_STREAMS; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return FAIL_ERRNO(err, "open /dev/null in place of the closed descriptor %d", fd);
	return 0;
}

int take_activated_sockets(struct launch *launch, struct error *err)
{
	const char *owner = getenv("LISTEN_PID"), *count_text = getenv("LISTEN_FDS");
	uint64_t pid, count;

	if (text_empty(owner) || text_empty(count_text))
		return 0;
	if (parse_u64(owner, INT_MAX, &pid, err) < 0)
		return FAIL_WITHIN(err, "LISTEN_PID");
	if ((pid_t)pid != getpid())
		return 0;
	if (parse_u64(count_text, MAX_PASSED_FDS, &count, err) < 0)
		return FAIL_WITHIN(err, "LISTEN_FDS");
	launch->listen_fds = (unsigned)count;
	launch->passed_fds += (unsigned)count;
	return 0;
}

/* The descriptor that "/dev/fd/N" or "--flag=/dev/fd/N" names, unless it is a directory; else -1. */
static int file_named_by(const char *word)
{
	static const char *const prefixes[] = { "/dev/fd/", "/proc/self/fd/" };
	const char *path = word[0] == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		const char *digits = text_after(path, prefixes[i]);
		struct error not_a_number;
		struct stat status;
		uint64_t fd;

		if (digits && parse_u64(digits, INT_MAX, &fd, &not_a_number) == 0 &&
		    fstat((int)fd, &status) == 0 && !S_ISDIR(status.st_mode))
			return (int)fd;
	}
	return -1;
}

int close_strays(struct arena *arena, const struct launch *launch, const char *const *argv, struct error *err)
{
	VEC(int) named = { 0 };

	for (const char *const *word = argv; *word; word++)
		VEC_PUSH(arena, &named, file_named_by(*word));
	if (close_others(STANDARD_STREAMS + (int)launch->passed_fds, named.at, named.len) < 0)
		return FAIL_ERRNO(err, "close inherited descriptors");
	return 0;
}
