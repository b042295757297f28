/* SPDX-License-Identifier: GPL-2.0 */
/* Sockets that wait for a module to load, and hold it up while a session probes it. */
#ifndef LBRCAP_NETLINK_AWAIT_H
#define LBRCAP_NETLINK_AWAIT_H

#include <net/genetlink.h>

#include "base/refusal.h"

int await_init(void);
void await_exit(void);

/* The wait lasts until @socket is closed. The caller holds a reference to lbrcap. */
int await_module(struct sock *socket, struct genl_family *family, const char *name,
		 struct refusal *why);

/* From the notifier of a socket's release. */
void await_drop_closed(void);

#endif
