# One line for each file.
libsbx_a_SOURCES += cgroup/bpf.c
libsbx_a_SOURCES += cgroup/bpf.h
libsbx_a_SOURCES += cgroup/cgroup.h
libsbx_a_SOURCES += cgroup/limits.h
libsbx_a_SOURCES += cgroup/net_guard.c
libsbx_a_SOURCES += cgroup/net_guard.h
libsbx_a_SOURCES += cgroup/net_program.c
libsbx_a_SOURCES += cgroup/net_program.h
libsbx_a_SOURCES += cgroup/net_rules.c
libsbx_a_SOURCES += cgroup/net_rules.h
unit_sources += tests/unit/ebpf.c
unit_sources += tests/unit/ebpf.h
unit_sources += tests/unit/net_program.c
