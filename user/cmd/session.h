/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the module to attach the sites, and tells the user what it answers. */
#ifndef LBRCAP_CMD_SESSION_H
#define LBRCAP_CMD_SESSION_H

#include "cmd/pipeline.h"

/*
 * Ends the program, with nothing attached, if the module refuses. Returns false, with nothing
 * attached either, if the socket was cancelled. @ancestor may be 0. @waited_ns of the
 * duration have passed already.
 */
bool session_start(struct module_socket *sock, struct pipeline *pipeline, u32 ancestor,
		   u64 waited_ns);
/* Says that every probe is live. */
void session_announce(const struct pipeline *pipeline);
/* Takes one streamed message. Returns false if it is malformed. */
bool session_take(struct pipeline *pipeline, const struct message *message);

#endif
