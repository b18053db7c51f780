libsbx_a_SOURCES += runtime/policy/annotations.c
libsbx_a_SOURCES += runtime/policy/annotations.h
libsbx_a_SOURCES += runtime/policy/apply.c
libsbx_a_SOURCES += runtime/policy/cgroup_limits.c
libsbx_a_SOURCES += runtime/policy/cgroup_limits.h
libsbx_a_SOURCES += runtime/policy/confinement.h
libsbx_a_SOURCES += runtime/policy/devices.c
libsbx_a_SOURCES += runtime/policy/facts.c
libsbx_a_SOURCES += runtime/policy/facts.h
libsbx_a_SOURCES += runtime/policy/key_lists.c
libsbx_a_SOURCES += runtime/policy/key_network.c
libsbx_a_SOURCES += runtime/policy/key_values.c
libsbx_a_SOURCES += runtime/policy/keys.c
libsbx_a_SOURCES += runtime/policy/keys.h
libsbx_a_SOURCES += runtime/policy/layout.c
libsbx_a_SOURCES += runtime/policy/limits.c
libsbx_a_SOURCES += runtime/policy/load.c
libsbx_a_SOURCES += runtime/policy/mounts.c
libsbx_a_SOURCES += runtime/policy/namespaces.c
libsbx_a_SOURCES += runtime/policy/policy.h
libsbx_a_SOURCES += runtime/policy/privilege.c
libsbx_a_SOURCES += runtime/policy/protections.c
libsbx_a_SOURCES += runtime/policy/protections.h
libsbx_a_SOURCES += runtime/policy/rlimits.c
libsbx_a_SOURCES += runtime/policy/rules.h
libsbx_a_SOURCES += runtime/policy/source.c
libsbx_a_SOURCES += runtime/policy/source.h
libsbx_a_SOURCES += runtime/policy/step.h
libsbx_a_SOURCES += runtime/policy/supervision.c
libsbx_a_SOURCES += runtime/policy/update.c
libsbx_a_SOURCES += runtime/policy/user.c

unit_sources += tests/unit/policy_apply.c
unit_sources += tests/unit/policy_properties.c
unit_sources += tests/unit/policy_read.c
unit_sources += tests/unit/policy_samples.h

built_in_policies = runtime/policy/builtin/networked.json
built_in_policies += runtime/policy/builtin/oci.json
built_in_policies += runtime/policy/builtin/sandbox.json
EXTRA_DIST += $(built_in_policies)
BUILT_SOURCES += $(built_in_policies:.json=.inc)
CLEANFILES += $(built_in_policies:.json=.inc)

# Each built-in policy becomes a C string.
runtime/policy/builtin/%.inc: $(srcdir)/runtime/policy/builtin/%.json
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $< >$@

runtime/policy/source.$(OBJEXT): $(built_in_policies:.json=.inc)
