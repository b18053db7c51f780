# One line for each file.
libsbx_a_SOURCES += runtime/spec/mount_options.h
libsbx_a_SOURCES += runtime/spec/spec.h
