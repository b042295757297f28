/* SPDX-License-Identifier: GPL-2.0 */
/* A session's thread: it streams the session's hits to its socket, and detaches it at its end. */
#ifndef LBRCAP_NETLINK_SENDER_H
#define LBRCAP_NETLINK_SENDER_H

#include <net/genetlink.h>

#include "netlink/session.h"

struct sender;

/* The thread sleeps until it is started. The caller keeps @socket and @session alive. */
struct sender *sender_create(struct sock *socket, struct genl_family *family);
/* Before the start. False if memory is short. */
bool sender_take(struct sender *sender, struct session *session);
pid_t sender_pid(const struct sender *sender);
void sender_start(struct sender *sender);
void sender_destroy(struct sender *sender);

#endif
