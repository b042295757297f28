/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses a route for a site, by what the self-test has measured here. Under the probe lock. */
#ifndef LBRCAP_ROUTE_H
#define LBRCAP_ROUTE_H

#include "probe.h"

/* NULL if this kernel lacks it. */
const struct route *route_for(enum lbrcap_route id, enum lbrcap_at at);

struct probe *route_attach(const struct site *site, const struct probe_wish *wish,
			   struct refusal *why);

/* Makes sure that the probe's route is measured, under the keepers' filter if the user has them. */
int route_prepare(struct probe *probe, const struct probe_wish *wish, struct refusal *why);

/* The entries that the probe's route wastes under @filter; 0 if that isn't known. */
unsigned int route_wasted(const struct probe *probe, u32 filter);
/* Whether a settled probe leaves under half of the LBR, with the filter "any". */
bool route_leaves_little(const struct probe *probe);

/* Call before a self-test. Drops what was learned under another narrow filter than the keepers'. */
void route_follow_filter(void);

#endif
