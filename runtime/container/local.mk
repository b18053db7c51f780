# One line for each file.
libsbx_a_SOURCES += runtime/container/container.h
libsbx_a_SOURCES += runtime/container/find.c
libsbx_a_SOURCES += runtime/container/find.h
libsbx_a_SOURCES += runtime/container/transfer.c
libsbx_a_SOURCES += runtime/container/transfer.h
