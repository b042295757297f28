// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "base/say.h"
#include "netlink/autoload.h"
#include "netlink/module_socket.h"

#define MAX_REQUEST (512 << 10) /* each site has its own condition */
#define MAX_QUEUE   (8 << 20)
#define UNASKED	    0 /* the sequence number of a message that answers no request */

static struct nla_policy policy[__LBRCAP_A_MAX] = {
	[LBRCAP_A_BRANCH] = { .type = NLA_U32 },
	[LBRCAP_A_BUFFER] = { .type = NLA_U32 },
	[LBRCAP_A_MAXACTIVE] = { .type = NLA_U32 },
	[LBRCAP_A_RELEASE] = { .type = NLA_STRING },
	[LBRCAP_A_SESSIONS] = { .type = NLA_U32 },
	[LBRCAP_A_FOREIGN_CPUS] = { .type = NLA_U32 },
	[LBRCAP_A_LBR] = { .minlen = sizeof(struct lbrcap_lbr) },
	[LBRCAP_A_REASON] = { .type = NLA_U32 },
	[LBRCAP_A_TEXT] = { .type = NLA_STRING },
	[LBRCAP_A_INDEX] = { .type = NLA_U32 },
	[LBRCAP_A_TOTALS] = { .minlen = sizeof(struct lbrcap_totals) },
};

size_t message_parse(struct message *message, void *data, size_t size)
{
	struct nlmsghdr *header = data;

	memset(message, 0, sizeof(*message));
	if (size < NLMSG_HDRLEN || header->nlmsg_len > size ||
	    header->nlmsg_len < NLMSG_HDRLEN + GENL_HDRLEN)
		return 0;
	message->seq = header->nlmsg_seq;
	if (header->nlmsg_type == NLMSG_ERROR) {
		message->error = (int)-*(const u32 *)nlmsg_data(header);
	} else if (header->nlmsg_type >= NLMSG_MIN_TYPE) {
		if (nlmsg_parse(header, GENL_HDRLEN, message->attrs, __LBRCAP_A_MAX - 1, policy) <
		    0)
			return 0;
		message->cmd = ((const struct genlmsghdr *)nlmsg_data(header))->cmd;
	}
	return MIN(size, NLMSG_ALIGN(header->nlmsg_len));
}

bool message_copy(const struct message *message, enum lbrcap_attr type, size_t index, void *element,
		  size_t size)
{
	struct nlattr *attr = message->attrs[type];

	if (!attr || index >= nla_len(attr) / size)
		return false;
	memcpy(element, (const char *)nla_data(attr) + index * size, size);
	return true;
}

u32 message_u32(const struct message *message, enum lbrcap_attr type)
{
	u32 value = 0;

	message_copy(message, type, 0, &value, sizeof(value));
	return value;
}

const char *message_string(const struct message *message, enum lbrcap_attr type)
{
	return message->attrs[type] ? nla_data(message->attrs[type]) : "";
}

static void set_buffer(int fd, int forced, int plain, int size)
{
	if (setsockopt(fd, SOL_SOCKET, forced, &size, sizeof(size)))
		setsockopt(fd, SOL_SOCKET, plain, &size, sizeof(size));
}

const char *socket_open(struct module_socket *sock, bool may_load)
{
	const char *problem = NULL;

	memset(sock, 0, sizeof(*sock));
	sock->socket = nl_socket_alloc();
	if (!sock->socket || genl_connect(sock->socket))
		return "can't open a generic netlink socket\n"
		       "  a seccomp filter or a security module may forbid it";
	sock->fd = nl_socket_get_fd(sock->socket);
	sock->family = genl_ctrl_resolve(sock->socket, LBRCAP_GENL_NAME);
	if (sock->family < 0 && may_load && geteuid() == 0) {
		problem = autoload();
		sock->family = genl_ctrl_resolve(sock->socket, LBRCAP_GENL_NAME);
	}
	if (sock->family < 0 && access("/sys/module/" LBRCAP_GENL_NAME, F_OK) == 0)
		return "the lbrcap module is loaded, but out of this network namespace's reach\n"
		       "  run lbrcap-read on the host, or under 'nsenter -t 1 -n'";
	if (sock->family < 0)
		return problem			   ?:
			       autoload_mismatch() ?:
						     "the lbrcap module isn't loaded\n"
						     "  as root, run 'insmod lbrcap.ko', or 'modprobe lbrcap' if it is installed";

	nl_socket_disable_auto_ack(sock->socket);
#if defined(SOL_NETLINK) && defined(NETLINK_CAP_ACK)
	/* Or an error would repeat the whole request, and might not fit. */
	setsockopt(sock->fd, SOL_NETLINK, NETLINK_CAP_ACK, &(int){ 1 }, sizeof(int));
#endif
	set_buffer(sock->fd, SO_SNDBUFFORCE, SO_SNDBUF, 2 * MAX_REQUEST);
	sock->buffer = xzalloc(LBRCAP_MAX_MESSAGE);
	return NULL;
}

void socket_close(struct module_socket *sock)
{
	nl_socket_free(sock->socket);
	free(sock->buffer);
}

void socket_set_queue(const struct module_socket *sock, u32 size)
{
	/* One message may go past the limit, and another waits outside. */
	size -= size / 8;
	/* The kernel doubles it, to allow for its own overhead. */
	set_buffer(sock->fd, SO_RCVBUFFORCE, SO_RCVBUF,
		   (int)MIN(MAX(size, LBRCAP_MAX_MESSAGE), MAX_QUEUE) / 2);
}

struct nl_msg *socket_request(struct module_socket *sock, enum lbrcap_cmd cmd)
{
	struct nl_msg *request = nlmsg_alloc_size(MAX_REQUEST);

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, sock->family, 0, 0, cmd,
				     LBRCAP_GENL_VERSION))
		die("out of memory");
	return request;
}

int socket_receive(struct module_socket *sock, struct message *message)
{
	size_t size;

	if (!socket_has_message(sock)) {
		struct sockaddr_nl sender = { 0 };
		socklen_t len = sizeof(sender);
		ssize_t got = recvfrom(sock->fd, sock->buffer, LBRCAP_MAX_MESSAGE, MSG_DONTWAIT,
				       (struct sockaddr *)&sender, &len);

		/* A full socket loses nothing: the module keeps what it couldn't send. */
		if (got < 0)
			return errno == ENOBUFS || errno == EINTR ? EAGAIN : errno;
		if (sender.nl_pid) /* not the kernel */
			return EAGAIN;
		sock->start = 0;
		sock->end = got;
	}
	size = message_parse(message, sock->buffer + sock->start, sock->end - sock->start);
	sock->start = size ? sock->start + size : sock->end;
	return size ? 0 : EBADMSG;
}

/* The kernel answers a request as it is sent, so an answer that isn't there was dropped. */
static int await(struct module_socket *sock, u32 seq, struct message *message)
{
	struct pollfd socket = { .fd = sock->fd, .events = POLLIN };

	for (;;) {
		int error = socket_receive(sock, message);

		if (error != EAGAIN && (error || message->seq == seq))
			return error;
		if (error && poll(&socket, 1, seq == UNASKED ? -1 : 0) == 0)
			return ENOBUFS;
	}
}

static int call_once(struct module_socket *sock, struct nl_msg *request, struct message *answer)
{
	int error = nl_send_auto(sock->socket, request) < 0 ? ECOMM : 0;
	u32 seq = nlmsg_hdr(request)->nlmsg_seq;
	struct message last = { 0 };
	u8 *refusal;

	memset(answer, 0, sizeof(*answer));
	if (!error)
		error = await(sock, seq, answer);
	if (error || answer->cmd != LBRCAP_MSG_REFUSED)
		return error ? error : answer->error;

	/* The errno follows in a message of its own, which mustn't overwrite this one. */
	refusal = sock->buffer;
	sock->buffer = memcpy(xzalloc(LBRCAP_MAX_MESSAGE), refusal, sock->end);
	error = await(sock, seq, &last);
	free(sock->buffer);
	sock->buffer = refusal;
	sock->start = sock->end;
	return error ? error : last.error ? last.error : EPROTO;
}

int socket_call(struct module_socket *sock, struct nl_msg *request, struct message *answer)
{
	int error = ECANCELED;

	memset(answer, 0, sizeof(*answer));
	while (error == ECANCELED && !sock->is_cancelled)
		error = call_once(sock, request, answer);
	nlmsg_free(request);
	return error;
}

void socket_stop(const struct module_socket *sock)
{
	struct {
		struct nlmsghdr netlink;
		struct genlmsghdr generic;
	} request = {
		{ sizeof(request), sock->family, NLM_F_REQUEST },
		{ LBRCAP_CMD_STOP, LBRCAP_GENL_VERSION },
	};

	/* Nothing would repeat a request that the kernel had no memory for. */
	for (int tries = 0; tries < 100; tries++) {
		if (send(sock->fd, &request, sizeof(request), 0) >= 0 ||
		    (errno != ENOBUFS && errno != ENOMEM))
			break;
		poll(NULL, 0, 20);
	}
}

void socket_abandon(struct module_socket *sock)
{
	struct message message = { 0 };

	socket_stop(sock);
	while (message.cmd != LBRCAP_MSG_END && !await(sock, UNASKED, &message))
		;
}
