seccomp_sources =
seccomp_sources += seccomp/abi.c
seccomp_sources += seccomp/abi.h
seccomp_sources += seccomp/compile/allowlist.c
seccomp_sources += seccomp/compile/bpf.h
seccomp_sources += seccomp/compile/bpf_read.c
seccomp_sources += seccomp/compile/bpf_write.c
seccomp_sources += seccomp/compile/cache.c
seccomp_sources += seccomp/compile/cache.h
seccomp_sources += seccomp/compile/check.c
seccomp_sources += seccomp/compile/decision.c
seccomp_sources += seccomp/compile/decision.h
seccomp_sources += seccomp/compile/layers.c
seccomp_sources += seccomp/compile/layers.h
seccomp_sources += seccomp/compile/libseccomp.c
seccomp_sources += seccomp/compile/rules.c
seccomp_sources += seccomp/compile/rules.h
seccomp_sources += seccomp/denials.c
seccomp_sources += seccomp/denials.h
seccomp_sources += seccomp/filter.c
seccomp_sources += seccomp/filter.h
seccomp_sources += seccomp/load.c
seccomp_sources += seccomp/names.c
seccomp_sources += seccomp/names.h
seccomp_sources += seccomp/profile.h

libsbx_a_SOURCES += $(seccomp_sources)

# Part of the cache's key, so that no sbx takes the filters of one with another allowlist or compiler.
seccomp/generation.h: $(seccomp_sources)
	$(AM_V_GEN)$(MKDIR_P) seccomp && \
		echo "#define SECCOMP_GENERATION \"$$(cd $(srcdir) && cat $(seccomp_sources) | cksum)\"" >$@
seccomp/compile/cache.$(OBJEXT): seccomp/generation.h
BUILT_SOURCES += seccomp/generation.h
CLEANFILES += seccomp/generation.h

unit_sources += tests/unit/seccomp.h
unit_sources += tests/unit/seccomp_cache.c
unit_sources += tests/unit/seccomp_denials.c
unit_sources += tests/unit/seccomp_equal.c
unit_sources += tests/unit/seccomp_reference.c
unit_sources += tests/unit/seccomp_rules.c
