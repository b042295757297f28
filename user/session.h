/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the module to attach the sites. */
#ifndef LBRCAP_SESSION_H
#define LBRCAP_SESSION_H

#include "link.h"
#include "report.h"

/* Ends the program, with nothing attached, if the module refuses. @ancestor may be 0. */
void session_start(struct link *link, struct report *report, u32 ancestor);
/* Takes one streamed message. Returns false if it is malformed. */
bool session_take(struct report *report, const struct message *message);

#endif
