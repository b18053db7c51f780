libsbx_a_SOURCES += runtime/cli/call.c
libsbx_a_SOURCES += runtime/cli/checkpoint.c
libsbx_a_SOURCES += runtime/cli/command.c
libsbx_a_SOURCES += runtime/cli/command.h
libsbx_a_SOURCES += runtime/cli/commands.h
libsbx_a_SOURCES += runtime/cli/descriptors.c
libsbx_a_SOURCES += runtime/cli/descriptors.h
libsbx_a_SOURCES += runtime/cli/doctor.c
libsbx_a_SOURCES += runtime/cli/doctor.h
libsbx_a_SOURCES += runtime/cli/doctor_host.c
libsbx_a_SOURCES += runtime/cli/doctor_inside.c
libsbx_a_SOURCES += runtime/cli/doctor_trials.c
libsbx_a_SOURCES += runtime/cli/policy.c
libsbx_a_SOURCES += runtime/cli/explain.c
libsbx_a_SOURCES += runtime/cli/do.c
libsbx_a_SOURCES += runtime/cli/do_flags.c
libsbx_a_SOURCES += runtime/cli/do_flags.h
libsbx_a_SOURCES += runtime/cli/do_output.c
libsbx_a_SOURCES += runtime/cli/do_output.h
libsbx_a_SOURCES += runtime/cli/do_spec.c
libsbx_a_SOURCES += runtime/cli/do_spec.h
libsbx_a_SOURCES += runtime/cli/do_view.c
libsbx_a_SOURCES += runtime/cli/do_view.h
unit_sources += tests/unit/cli_do.c
libsbx_a_SOURCES += runtime/cli/doctor.c
libsbx_a_SOURCES += runtime/cli/doctor.h
libsbx_a_SOURCES += runtime/cli/doctor_host.c
libsbx_a_SOURCES += runtime/cli/doctor_inside.c
libsbx_a_SOURCES += runtime/cli/doctor_trials.c
libsbx_a_SOURCES += runtime/cli/explain_binds.c
libsbx_a_SOURCES += runtime/cli/explain_binds.h
libsbx_a_SOURCES += runtime/cli/features.c
libsbx_a_SOURCES += runtime/cli/flags.c
libsbx_a_SOURCES += runtime/cli/events.c
libsbx_a_SOURCES += runtime/cli/pause.c
libsbx_a_SOURCES += runtime/cli/ps.c
libsbx_a_SOURCES += runtime/cli/update.c
libsbx_a_SOURCES += runtime/cli/flags.h
libsbx_a_SOURCES += runtime/cli/help.c
libsbx_a_SOURCES += runtime/cli/help.h
libsbx_a_SOURCES += runtime/cli/output.c
libsbx_a_SOURCES += runtime/cli/output.h
libsbx_a_SOURCES += runtime/cli/shared_flags.c
libsbx_a_SOURCES += runtime/cli/shared_flags.h
libsbx_a_SOURCES += runtime/cli/spec.c
libsbx_a_SOURCES += runtime/cli/target.h
libsbx_a_SOURCES += runtime/cli/create.c
libsbx_a_SOURCES += runtime/cli/delete.c
libsbx_a_SOURCES += runtime/cli/exec.c
libsbx_a_SOURCES += runtime/cli/kill.c
libsbx_a_SOURCES += runtime/cli/register.c
libsbx_a_SOURCES += runtime/cli/run.c
libsbx_a_SOURCES += runtime/cli/signal_name.c
libsbx_a_SOURCES += runtime/cli/signal_name.h
libsbx_a_SOURCES += runtime/cli/start.c
libsbx_a_SOURCES += runtime/cli/state.c

unit_sources += tests/unit/cli_call.c

# The commit for --version: git's, else the one that "make dist" recorded. Rewritten only when it changes.
runtime/cli/commit.h: always
	@$(MKDIR_P) runtime/cli
	@commit=$$(cat $(srcdir)/.commit 2>/dev/null || \
		git --git-dir=$(srcdir)/.git rev-parse --short=12 HEAD 2>/dev/null || echo unknown); \
	line="#define SBX_COMMIT \"$$commit\""; \
	test "$$(cat $@ 2>/dev/null)" = "$$line" || echo "$$line" >$@

.PHONY: always
BUILT_SOURCES += runtime/cli/commit.h
CLEANFILES += runtime/cli/commit.h
libsbx_a_SOURCES += runtime/cli/cp.c
libsbx_a_SOURCES += runtime/cli/report.c
