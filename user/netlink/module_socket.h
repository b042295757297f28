/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink socket to the module. */
#ifndef LBRCAP_NETLINK_MODULE_SOCKET_H
#define LBRCAP_NETLINK_MODULE_SOCKET_H

#include <signal.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <linux/lbrcap.h>

#include "base/util.h"

/* Points into the buffer that it was parsed from. Each attribute has its type's size at least. */
struct message {
	u32 seq;
	int error; /* of an NLMSG_ERROR, which has no command; positive */
	u8 cmd;
	struct nlattr *attrs[__LBRCAP_A_MAX];
};

/* Parses the first message in @data, which is aligned. Returns its size, or 0 if it's malformed. */
size_t message_parse(struct message *message, void *data, size_t size);
u32 message_u32(const struct message *message, enum lbrcap_attr type);		  /* 0 if absent */
const char *message_string(const struct message *message, enum lbrcap_attr type); /* or "" */
/* Copies one element of an array, or a lone structure at index 0. False if it isn't there. */
bool message_copy(const struct message *message, enum lbrcap_attr type, size_t index, void *element,
		  size_t size);

struct module_socket {
	struct nl_sock *socket;
	int fd;
	int family;
	u8 *buffer;
	size_t start, end;		    /* of the messages in it that haven't been taken */
	volatile sig_atomic_t is_cancelled; /* by a signal that is to end the program */
};

/* Returns NULL, or a message with the cause and the next step. With @may_load, tries modprobe. */
const char *socket_open(struct module_socket *sock, bool may_load);
/* Sets the kernel memory that unread messages may take, within 64 KiB and 8 MiB. */
void socket_set_queue(const struct module_socket *sock, u32 size);
void socket_close(struct module_socket *sock);

/* A request with room for any attributes: add them with nla_put(). */
struct nl_msg *socket_request(struct module_socket *sock, enum lbrcap_cmd cmd);
/*
 * Sends and frees a request, and waits for its answer. Returns 0 and the reply; or an errno, and
 * LBRCAP_MSG_REFUSED or else an empty message. Either lasts until the next message is received.
 * A request that a signal interrupts is sent again, unless the socket is cancelled.
 */
int socket_call(struct module_socket *sock, struct nl_msg *request, struct message *answer);
/* Returns 0 or an errno, which is EAGAIN if there is no message yet. */
int socket_receive(struct module_socket *sock, struct message *message);

static inline bool socket_has_message(const struct module_socket *sock)
{
	return sock->start < sock->end;
}

/* Safe in a signal handler. */
void socket_stop(const struct module_socket *sock);
/* Stops the session, drops its messages, and returns once its probes are gone. */
void socket_abandon(struct module_socket *sock);

#endif
