# One line for each file.
libsbx_a_SOURCES += runtime/linux/landlock.h
libsbx_a_SOURCES += runtime/linux/net.h
libsbx_a_SOURCES += runtime/linux/rootfs.h
libsbx_a_SOURCES += runtime/linux/seal.h
