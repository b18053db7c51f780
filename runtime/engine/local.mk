libsbx_a_SOURCES += runtime/engine/block.c
libsbx_a_SOURCES += runtime/engine/block.h
libsbx_a_SOURCES += runtime/engine/config_file.c
libsbx_a_SOURCES += runtime/engine/config_file.h
libsbx_a_SOURCES += runtime/engine/containerd.c
libsbx_a_SOURCES += runtime/engine/docker.c
libsbx_a_SOURCES += runtime/engine/drop_in.c
libsbx_a_SOURCES += runtime/engine/engine.c
libsbx_a_SOURCES += runtime/engine/engine.h
libsbx_a_SOURCES += runtime/engine/toml.c
libsbx_a_SOURCES += runtime/engine/toml.h

unit_sources += tests/unit/engine_toml.c
