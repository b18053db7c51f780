# One line for each file.
libsbx_a_SOURCES += runtime/watch/gateway.h
libsbx_a_SOURCES += runtime/watch/verdict.h
