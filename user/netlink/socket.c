// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/klog.h>
#include <sys/socket.h>
#include <unistd.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "base/say.h"
#include "netlink/socket.h"

#define MAX_QUEUE (8 << 20)
#define MODPROBE  "PATH=$PATH:/sbin modprobe " LBRCAP_GENL_NAME " >/dev/null 2>&1"

/* The commands of klogctl(), which no header names. */
#define KLOG_READ_ALL 3
#define KLOG_SIZE     10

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

/* The words are those of module/release.c. */
const char *link_mismatch(void)
{
	static const char words[] = LBRCAP_GENL_NAME ": built for kernel ";
	static char problem[256];
	int size = MAX(klogctl(KLOG_SIZE, NULL, 0), 0);
	AUTO_FREE char *log = xzalloc(size + 1);
	const char *last = NULL;

	klogctl(KLOG_READ_ALL, log, size);
	for (char *at = log; (at = strstr(at, words)); at += strlen(words))
		last = at + strlen(words);
	if (last)
		snprintf(problem, sizeof(problem),
			 "this kernel has refused an lbrcap.ko that was built for kernel %.*s\n"
			 "  build one for this kernel with 'make install' or 'dkms autoinstall'",
			 (int)MIN(strcspn(last, ",\n"), 64), last);
	return last ? problem : NULL;
}

static void set_buffer(int fd, int forced, int plain, int size)
{
	if (setsockopt(fd, SOL_SOCKET, forced, &size, sizeof(size)))
		setsockopt(fd, SOL_SOCKET, plain, &size, sizeof(size));
}

const char *link_open(struct link *link, bool may_load)
{
	memset(link, 0, sizeof(*link));
	link->socket = nl_socket_alloc();
	if (!link->socket || genl_connect(link->socket))
		return "can't open a generic netlink socket\n"
		       "  a seccomp filter or a security module may forbid it";
	link->fd = nl_socket_get_fd(link->socket);
	link->family = genl_ctrl_resolve(link->socket, LBRCAP_GENL_NAME);
	if (link->family < 0 && may_load && geteuid() == 0 && system(MODPROBE) != -1)
		link->family = genl_ctrl_resolve(link->socket, LBRCAP_GENL_NAME);
	if (link->family < 0 && access("/sys/module/" LBRCAP_GENL_NAME, F_OK) == 0)
		return "the lbrcap module is loaded, but out of this network namespace's reach\n"
		       "  run lbrcap-read on the host, or under 'nsenter -t 1 -n'";
	if (link->family < 0)
		return link_mismatch() ?:
					 "the lbrcap module isn't loaded\n"
					 "  as root, run 'insmod lbrcap.ko', or 'modprobe lbrcap' if it is installed";

	nl_socket_disable_auto_ack(link->socket);
	set_buffer(link->fd, SO_SNDBUFFORCE, SO_SNDBUF, 2 * LBRCAP_MAX_MESSAGE);
	link->buffer = xzalloc(LBRCAP_MAX_MESSAGE);
	return NULL;
}

void link_set_queue(const struct link *link, u32 size)
{
	/* The kernel doubles it, to allow for its own overhead. */
	set_buffer(link->fd, SO_RCVBUFFORCE, SO_RCVBUF,
		   (int)MIN(MAX(size, LBRCAP_MAX_MESSAGE), MAX_QUEUE) / 2);
}

struct nl_msg *link_request(struct link *link, enum lbrcap_cmd cmd)
{
	struct nl_msg *request = nlmsg_alloc_size(LBRCAP_MAX_MESSAGE);

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, link->family, 0, 0, cmd,
				     LBRCAP_GENL_VERSION))
		die("out of memory");
	return request;
}

int link_receive(struct link *link, struct message *message)
{
	size_t size;

	if (!link_has_message(link)) {
		struct sockaddr_nl sender = { 0 };
		socklen_t len = sizeof(sender);
		ssize_t got = recvfrom(link->fd, link->buffer, LBRCAP_MAX_MESSAGE, MSG_DONTWAIT,
				       (struct sockaddr *)&sender, &len);

		/* A full socket loses nothing: the module keeps what it couldn't send. */
		if (got < 0)
			return errno == ENOBUFS || errno == EINTR ? EAGAIN : errno;
		if (sender.nl_pid) /* not the kernel */
			return EAGAIN;
		link->start = 0;
		link->end = got;
	}
	size = message_parse(message, link->buffer + link->start, link->end - link->start);
	link->start = size ? link->start + size : link->end;
	return size ? 0 : EBADMSG;
}

static int await(struct link *link, u32 seq, struct message *message)
{
	for (;;) {
		int error = link_receive(link, message);

		if (error == EAGAIN)
			poll(&(struct pollfd){ .fd = link->fd, .events = POLLIN }, 1, -1);
		else if (error || message->seq == seq)
			return error;
	}
}

static int call_once(struct link *link, struct nl_msg *request, struct message *answer)
{
	int error = nl_send_auto(link->socket, request) < 0 ? ECOMM : 0;
	u32 seq = nlmsg_hdr(request)->nlmsg_seq;
	struct message last = { 0 };
	u8 *refusal;

	memset(answer, 0, sizeof(*answer));
	if (!error)
		error = await(link, seq, answer);
	if (error || answer->cmd != LBRCAP_MSG_REFUSED)
		return error ? error : answer->error;

	/* The errno follows in a message of its own, which mustn't overwrite this one. */
	refusal = link->buffer;
	link->buffer = memcpy(xzalloc(LBRCAP_MAX_MESSAGE), refusal, link->end);
	error = await(link, seq, &last);
	free(link->buffer);
	link->buffer = refusal;
	link->start = link->end;
	return error ? error : last.error ? last.error : EPROTO;
}

int link_call(struct link *link, struct nl_msg *request, struct message *answer)
{
	int error = ECANCELED;

	memset(answer, 0, sizeof(*answer));
	while (error == ECANCELED && !link->is_cancelled)
		error = call_once(link, request, answer);
	nlmsg_free(request);
	return error;
}

void link_stop(const struct link *link)
{
	struct {
		struct nlmsghdr netlink;
		struct genlmsghdr generic;
	} request = {
		{ sizeof(request), link->family, NLM_F_REQUEST },
		{ LBRCAP_CMD_STOP, LBRCAP_GENL_VERSION },
	};

	send(link->fd, &request, sizeof(request), 0);
}

void link_abandon(struct link *link)
{
	struct message message = { 0 };

	link_stop(link);
	while (message.cmd != LBRCAP_MSG_END && !await(link, 0, &message))
		;
}
