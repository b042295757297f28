/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a session's sites their probes, and the session its branch filter. */
#ifndef LBRCAP_SESSION_SITES_H
#define LBRCAP_SESSION_SITES_H

#include "session.h"

/* Checks what can be checked before anything is attached. */
int session_init_sites(struct session *session, const struct nl_request *request,
		       struct refusal *why);

/* These take the probe lock. A failure leaves nothing attached. */
int session_attach(struct session *session, const struct nl_request *request, struct refusal *why);
/* After this no hit touches the session. May be called again. */
void session_detach(struct session *session);

#endif
