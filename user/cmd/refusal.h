/* SPDX-License-Identifier: GPL-2.0 */
/* Why the module said no, and what to do about it. */
#ifndef LBRCAP_CMD_REFUSAL_H
#define LBRCAP_CMD_REFUSAL_H

#include "netlink/module_socket.h"

#define TRY_NO_LBR "--no-lbr captures hits, arguments and stacks without it"

/* The reason in a few words, for a site that has no text of the module's. */
const char *reason_text(unsigned int reason);
/* The whole message for a failed link_call(). To be freed. */
char *refusal_explain(const struct message *answer, int error);

/* The same, where the site at fault is a watch. */
char *refusal_explain_watch(const struct message *answer, int error);

#endif
