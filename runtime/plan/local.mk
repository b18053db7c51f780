# One line for each file.
libsbx_a_SOURCES += runtime/plan/devices.c
libsbx_a_SOURCES += runtime/plan/devices.h
libsbx_a_SOURCES += runtime/plan/mount_cgroup.c
libsbx_a_SOURCES += runtime/plan/mount_cgroup.h
libsbx_a_SOURCES += runtime/plan/mount_parameters.c
libsbx_a_SOURCES += runtime/plan/mount_parameters.h
libsbx_a_SOURCES += runtime/plan/mount_rules.c
libsbx_a_SOURCES += runtime/plan/mount_rules.h
libsbx_a_SOURCES += runtime/plan/mounts.c
libsbx_a_SOURCES += runtime/plan/mounts.h
libsbx_a_SOURCES += runtime/plan/path_set.c
libsbx_a_SOURCES += runtime/plan/path_set.h
unit_sources += tests/unit/plan_mounts.c
