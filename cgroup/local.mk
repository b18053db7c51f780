# One line for each file.
libsbx_a_SOURCES += cgroup/bpf.c
libsbx_a_SOURCES += cgroup/bpf.h
libsbx_a_SOURCES += cgroup/cgroup.h
libsbx_a_SOURCES += cgroup/limits.h
libsbx_a_SOURCES += cgroup/net_rules.h
