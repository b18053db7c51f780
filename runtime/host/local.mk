libsbx_a_SOURCES += runtime/host/binds.c
libsbx_a_SOURCES += runtime/host/binds.h
libsbx_a_SOURCES += runtime/host/facts.c
libsbx_a_SOURCES += runtime/host/facts.h
libsbx_a_SOURCES += runtime/host/tools.c
libsbx_a_SOURCES += runtime/host/tools.h
libsbx_a_SOURCES += runtime/host/view.c
libsbx_a_SOURCES += runtime/host/view.h
