# One line for each file.
libsbx_a_SOURCES += runtime/linux/landlock.h
libsbx_a_SOURCES += runtime/linux/net.c
libsbx_a_SOURCES += runtime/linux/net.h
libsbx_a_SOURCES += runtime/linux/net_firewall.c
libsbx_a_SOURCES += runtime/linux/net_firewall.h
libsbx_a_SOURCES += runtime/linux/net_links.c
libsbx_a_SOURCES += runtime/linux/netlink.c
libsbx_a_SOURCES += runtime/linux/netlink.h
libsbx_a_SOURCES += runtime/linux/netns.c
libsbx_a_SOURCES += runtime/linux/netns.h
libsbx_a_SOURCES += runtime/linux/nft_batch.c
libsbx_a_SOURCES += runtime/linux/nft_batch.h
libsbx_a_SOURCES += runtime/linux/rootfs.h
libsbx_a_SOURCES += runtime/linux/seal.h
