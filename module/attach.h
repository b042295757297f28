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
	/* Detaches a list of probes. Hits that have begun are for the caller to wait out. */
	void (*detach)(struct list_head *probes);
	/* Optional. The hits that the kernel skipped. */
	unsigned long (*missed)(const struct probe *probe);
};

extern const struct route breakpoint_route, ftrace_route, kprobe_route;

/* Before a kprobe goes on ftrace's hook. Only where CONFIG_KPROBES_ON_FTRACE is set. */
int ftrace_require_on(struct refusal *why);

/* For a route that wants the kernel's opinion on an address. */
int kprobe_refusal(int err, struct refusal *why);

#endif
