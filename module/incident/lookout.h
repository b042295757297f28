/* SPDX-License-Identifier: GPL-2.0 */
/* A lookout is a tap of the module's own, on a place that the kernel passes in an incident. */
#ifndef LBRCAP_INCIDENT_LOOKOUT_H
#define LBRCAP_INCIDENT_LOOKOUT_H

#include "probe/probe.h"

struct lookout {
	const char *name; /* of a function, or NULL; a kernel that lacks it needs no lookout */
	enum lbrcap_route route;
	bool is_tracepoint;
	bool is_fallback; /* for the one before it */
	struct tap tap;
};

/* Lookouts that come and go together. */
struct lookouts {
	struct lookout *all;
	unsigned int nr;
	bool need_history; /* so each user holds the keepers, with the filter "any" */
	unsigned int users;
};

#define LOOKOUTS(array, history)                                               \
	{                                                                      \
		.all = array, .nr = ARRAY_SIZE(array), .need_history = history \
	}

/*
 * Under the attach lock. Fails if none can attach. @is_resident is for a user who stays for good,
 * and so should leave the debug registers to others.
 */
int lookouts_get(struct lookouts *lookouts, bool is_resident, struct refusal *why);
/* Under the probe lock. They may be hit until it is let go. */
void lookouts_put(struct lookouts *lookouts);

/* For a tap's handler. The address in the saved registers that an argument points to, or false. */
bool hit_trapped_ip(const struct hit *hit, unsigned int arg, unsigned long *ip);
/* At a function's entry. */
unsigned long hit_return_address(const struct hit *hit);

#endif
