/* SPDX-License-Identifier: GPL-2.0 */
/* A session's thread: it streams the session's hits to its socket, and detaches it at its end. */
#ifndef LBRCAP_NETLINK_SENDER_H
#define LBRCAP_NETLINK_SENDER_H

#include <net/genetlink.h>

#include "netlink/session.h"

struct sender;

/* The thread sleeps until it is started. The caller keeps @session and @socket alive. */
struct sender *sender_create(struct session *session, struct sock *socket,
			     struct genl_family *family);
pid_t sender_pid(const struct sender *sender);
void sender_start(struct sender *sender);
void sender_destroy(struct sender *sender);

#endif
