/* usage: dump-filter CONFIG. Writes a config's seccomp filter, compiled, for the floor to load. */
#include "runtime/base/fd.h"
#include "runtime/spec/spec.h"
#include "seccomp/filter.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct error err = { .message = "usage: dump-filter CONFIG" };
	const struct seccomp_allowlist none = { 0 };
	struct filter filter;
	struct spec spec;

	if (argc != 2 || spec_load(&arena, AT_FDCWD, argv[1], &spec, &err) < 0 ||
	    filter_build(&arena, &(struct filter_request){ spec.seccomp, &none }, -1, &filter, &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	return write_all(STDOUT_FILENO, filter.code, filter.length * sizeof(*filter.code)) < 0;
}
