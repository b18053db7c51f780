# One line for each file.
libsbx_a_SOURCES += runtime/policy/confinement.h
libsbx_a_SOURCES += runtime/policy/policy.h
