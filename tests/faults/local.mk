check_PROGRAMS += tests/faults/sbx
tests_faults_sbx_SOURCES = runtime/cli/main.c tests/faults/inject.c
tests_faults_sbx_LDADD = $(sbx_LDADD)
tests_faults_sbx_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=step_begin
