# The probe runs in root file systems that have no C library, so it is static and takes none of the build's
# flags, which may ask for a sanitizer.
probe_sources = \
	tests/probe/census.c \
	tests/probe/handover.c \
	tests/probe/load.c \
	tests/probe/main.c \
	tests/probe/net.c \
	tests/probe/process.c \
	tests/probe/seccomp.c \
	tests/probe/syscall.c \
	tests/probe/terminal.c

tests/probe/syscall-names.h:
	$(AM_V_GEN)$(MKDIR_P) tests/probe && echo '#include <sys/syscall.h>' | $(CC) -dM -E - | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) .*/{ "\1", __NR_\1 },/p' >$@

tests/probe/probe: $(probe_sources) tests/probe/probe.h tests/probe/syscall-names.h
	$(AM_V_CCLD)$(CC) -std=gnu11 -D_GNU_SOURCE -O1 -Wall -Wextra -static -s -I. -I$(srcdir) -o $@ \
		$(probe_sources:%=$(srcdir)/%)

check_DATA = tests/probe/probe
EXTRA_DIST += $(probe_sources) tests/probe/probe.h
CLEANFILES += tests/probe/probe tests/probe/syscall-names.h
