/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a request to start a session into plain structures. Nobody after this sees an attribute. */
#ifndef LBRCAP_NETLINK_REQUEST_H
#define LBRCAP_NETLINK_REQUEST_H

#include "netlink/attrs.h"
#include "netlink/session.h"

/* The result goes to session_create(), or else to session_config_free(). */
struct session_config *request_config(const struct attrs *attrs, struct refusal *why);

#endif
