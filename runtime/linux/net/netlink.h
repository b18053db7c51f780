/* Requests to the kernel over netlink, on libmnl. What takes no struct error gives -1 with errno set. */
#pragma once

#include "runtime/base/macros.h"

#include <libmnl/libmnl.h>

#define AUTO_NETLINK __attribute__((cleanup(netlink_close)))

/* Room for one request. */
union netlink_buffer {
	struct nlmsghdr header;
	char bytes[1024];
};

/* Takes over a descriptor. A negative one gives NULL and leaves errno alone. */
struct mnl_socket *netlink_adopt(int fd);
struct mnl_socket *netlink_open(int protocol);
void netlink_close(struct mnl_socket **socket);

/* Starts a request in buffer, with a copy of the header that its family defines. */
struct nlmsghdr *netlink_request(union netlink_buffer *buffer, uint16_t type, uint16_t flags,
				 const void *header, size_t size);

/* Gives each reply to the callback, which may be NULL, until the acknowledgement or the end of a dump. */
MUST_CHECK int netlink_replies(struct mnl_socket *socket, mnl_cb_t callback, void *data);

/* Sends one request and reads its replies. */
MUST_CHECK int netlink_talk(struct mnl_socket *socket, struct nlmsghdr *request, mnl_cb_t callback,
			    void *data);
