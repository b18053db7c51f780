# One line for each file.
libsbx_a_SOURCES += runtime/spec/customary.c
libsbx_a_SOURCES += runtime/spec/customary.h
libsbx_a_SOURCES += runtime/spec/mount_options.c
libsbx_a_SOURCES += runtime/spec/mount_options.h
libsbx_a_SOURCES += runtime/spec/number_list.c
libsbx_a_SOURCES += runtime/spec/shape.c
libsbx_a_SOURCES += runtime/spec/shape.h
libsbx_a_SOURCES += runtime/spec/shape_linux.c
libsbx_a_SOURCES += runtime/spec/shape_namespaces.c
libsbx_a_SOURCES += runtime/spec/shape_process.c
libsbx_a_SOURCES += runtime/spec/shape_resources.c
libsbx_a_SOURCES += runtime/spec/shape_scalars.c
libsbx_a_SOURCES += runtime/spec/shape_seccomp.c
libsbx_a_SOURCES += runtime/spec/shapes.h
libsbx_a_SOURCES += runtime/spec/spec.c
libsbx_a_SOURCES += runtime/spec/spec.h
libsbx_a_SOURCES += runtime/spec/sysctl.c
libsbx_a_SOURCES += runtime/spec/vocabulary.c
libsbx_a_SOURCES += runtime/spec/vocabulary.h

unit_sources += tests/unit/spec_mount_options.c
unit_sources += tests/unit/spec_read.c
unit_sources += tests/unit/spec_refusals.c
unit_sources += tests/unit/spec_samples.h
unit_sources += tests/unit/spec_write.c
