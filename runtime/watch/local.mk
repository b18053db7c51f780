# One line for each file.
libsbx_a_SOURCES += runtime/watch/gateway.c
libsbx_a_SOURCES += runtime/watch/gateway.h
libsbx_a_SOURCES += runtime/watch/gateway_relay.c
libsbx_a_SOURCES += runtime/watch/gateway_relay.h
libsbx_a_SOURCES += runtime/watch/verdict.h

unit_sources += tests/unit/gateway_resolve.c
libsbx_a_SOURCES += runtime/watch/audit.c
libsbx_a_SOURCES += runtime/watch/audit.h
libsbx_a_SOURCES += runtime/watch/init.c
libsbx_a_SOURCES += runtime/watch/init.h
libsbx_a_SOURCES += runtime/watch/relay.c
libsbx_a_SOURCES += runtime/watch/relay.h
libsbx_a_SOURCES += runtime/watch/report.c
libsbx_a_SOURCES += runtime/watch/report.h
libsbx_a_SOURCES += runtime/watch/store.c
libsbx_a_SOURCES += runtime/watch/store.h
libsbx_a_SOURCES += runtime/watch/tally.c
libsbx_a_SOURCES += runtime/watch/tally.h
libsbx_a_SOURCES += runtime/watch/watch.c
libsbx_a_SOURCES += runtime/watch/watch.h
libsbx_a_SOURCES += runtime/watch/watcher.c
