# One line for each file.
libsbx_a_SOURCES += seccomp/denials.h
libsbx_a_SOURCES += seccomp/filter.h
libsbx_a_SOURCES += seccomp/profile.h
libsbx_a_SOURCES += seccomp/names.h
