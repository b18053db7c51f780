#include "runtime/linux/net/netlink.h"

#include "runtime/base/fd.h"

#include <string.h>
#include <unistd.h>

/* The kernel fits the messages of a dump to the reader's buffer, and wants no less than this. */
#define REPLY_SIZE 8192

struct mnl_socket *netlink_adopt(int fd)
{
	struct mnl_socket *socket = fd < 0 ? NULL : mnl_socket_fdopen(fd);

	if (!socket)
		close_fd(&fd);
	return socket;
}

struct mnl_socket *netlink_open(int protocol)
{
	return mnl_socket_open2(protocol, SOCK_CLOEXEC);
}

void netlink_close(struct mnl_socket **socket)
{
	if (*socket)
		mnl_socket_close(*socket);
	*socket = NULL;
}

struct nlmsghdr *netlink_request(union netlink_buffer *buffer, uint16_t type, uint16_t flags,
				 const void *header, size_t size)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	memcpy(mnl_nlmsg_put_extra_header(request, size), header, size);
	return request;
}

int netlink_replies(struct mnl_socket *socket, mnl_cb_t callback, void *data)
{
	_Alignas(struct nlmsghdr) char reply[REPLY_SIZE];
	int state = MNL_CB_OK;

	while (state > MNL_CB_STOP) {
		ssize_t size = TEMP_FAILURE_RETRY(mnl_socket_recvfrom(socket, reply, sizeof(reply)));

		state = size < 0 ? MNL_CB_ERROR : mnl_cb_run(reply, (size_t)size, 0, 0, callback, data);
	}
	return state;
}

int netlink_talk(struct mnl_socket *socket, struct nlmsghdr *request, mnl_cb_t callback, void *data)
{
	request->nlmsg_flags |= NLM_F_ACK;
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return -1;
	return netlink_replies(socket, callback, data);
}
