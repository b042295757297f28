/* SPDX-License-Identifier: GPL-2.0 */
/* Ties a session and its sender to the socket that started them, and ends them with it. */
#ifndef LBRCAP_NETLINK_CLIENT_H
#define LBRCAP_NETLINK_CLIENT_H

#include "netlink/attrs.h"
#include "netlink/sender.h"

struct client {
	enum {
		CLIENT_FREE,
		CLIENT_STARTING,
		CLIENT_RUNNING,
		CLIENT_CLOSED
	} state;
	struct sock *socket; /* with a reference */
	struct session *session;
	struct sender *sender;
};

int clients_init(void);
void clients_exit(void);
unsigned int clients_count(void);

/* During a request, so that @socket can't close. The client sends nothing until it is started. */
struct client *client_create(struct sock *socket, struct genl_family *family,
			     const struct attrs *attrs, struct refusal *why);
void client_start(struct client *client);
void client_destroy(struct client *client);

int client_stop(const struct sock *socket, struct refusal *why);

#endif
