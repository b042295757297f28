/* SPDX-License-Identifier: GPL-2.0 */
/* A hit for each WARN that the kernel reports, with the history from before it began to. */
#ifndef LBRCAP_INCIDENT_WARN_H
#define LBRCAP_INCIDENT_WARN_H

#include "probe/probe.h"

struct warn_user {
	bool has_probe, has_lookouts;
};

/*
 * Under the attach lock. Opens the tap on a probe that is settled. With @needs_history the caller
 * holds the keepers. After a failure there is nothing to put.
 */
int warn_get(struct warn_user *user, struct tap *tap, bool needs_history, bool is_resident,
	     struct refusal *why);
/* Under the probe lock, before the keepers are put. The tap is the caller's to close. */
void warn_put(struct warn_user *user);
void warn_exit(void);

/* For such a tap, in a hit of the kind HIT_NORMAL. */
const struct history *warn_history(struct hit *hit);

#endif
