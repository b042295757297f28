/* SPDX-License-Identifier: GPL-2.0 */
/* The routes from a probed instruction to capture(). Every operation runs under the probe lock. */
#ifndef LBRCAP_ATTACH_H
#define LBRCAP_ATTACH_H

#include "probe.h"

struct route {
	enum lbrcap_route id;
	const char *name;
	size_t size; /* of the route's own structure, which starts with the struct probe */

	/* Starts to attach. A failure leaves nothing behind. */
	int (*attach)(struct probe *probe, struct refusal *why);
	/* Optional. Returns once the probe is live; after a failure it is still to be detached. */
	int (*settle)(struct probe *probe, struct refusal *why);
	/*
	 * Detaches a list of probes, and may yield the lock. Hits that have begun are for the
	 * caller to wait out.
	 */
	void (*detach)(struct list_head *probes);
	/* Optional. The hits that the kernel skipped. */
	unsigned long (*missed)(const struct probe *probe);
	/* Optional. Whether someone else's probe now runs the probed instruction elsewhere. */
	bool (*is_shadowed)(const struct probe *probe);
	/* Optional, and in a hit. Whether another tracer's handler may have run on the way in. */
	bool (*has_company)(const struct probe *probe);
};

extern const struct route breakpoint_route, ftrace_route, kprobe_route, kretprobe_route;

/* Whether one of lbrcap's breakpoints is in the @size bytes from @addr. */
bool breakpoint_within(unsigned long addr, unsigned long size);

#endif
