# One line for each file.
libsbx_a_SOURCES += runtime/watch/gateway.c
libsbx_a_SOURCES += runtime/watch/gateway.h
libsbx_a_SOURCES += runtime/watch/gateway_relay.c
libsbx_a_SOURCES += runtime/watch/gateway_relay.h
libsbx_a_SOURCES += runtime/watch/verdict.h

unit_sources += tests/unit/gateway_resolve.c
