# One line for each file.
libsbx_a_SOURCES += runtime/container/container.h
