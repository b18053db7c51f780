# sbx-init is a static program with no C library, which sbx carries inside itself. Its flags are its own, as it
# has nothing that a sanitizer or a stack protector would call. The linker keeps little of the files from seccomp/.
init_sources = runtime/init/credentials.c
init_sources += runtime/init/failure.c
init_sources += runtime/init/hooks.c
init_sources += runtime/init/init.h
init_sources += runtime/init/main.c
init_sources += runtime/init/order.h
init_sources += runtime/init/program.c
init_sources += runtime/init/serve.c
init_sources += runtime/init/system.c
init_sources += runtime/init/workload.c
init_borrowed = seccomp/denials.c seccomp/load.c seccomp/compile/bpf_read.c seccomp/compile/decision.c
EXTRA_DIST += $(init_sources)
CLEANFILES += runtime/init/sbx-init

INIT_FLAGS = -std=gnu11 -Os $(WARNING_CFLAGS) -U_FORTIFY_SOURCE -fno-stack-protector -fno-pie -ffreestanding \
	-fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections -nostdlib -static -s \
	-Wl,--gc-sections,--build-id=none,-z,noexecstack,-z,norelro,-z,noseparate-code $(filter -fuse-ld=%,$(LDFLAGS))

runtime/init/sbx-init: $(init_sources) $(init_borrowed) $(filter %.h,$(libsbx_a_SOURCES))
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(INIT_FLAGS) -o $@ $(filter %.c,$^)

runtime/linux/process/seal.$(OBJEXT): runtime/init/sbx-init
