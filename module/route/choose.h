/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses a trigger for a site, by what the self-test has measured here. Under the attach lock. */
#ifndef LBRCAP_ROUTE_CHOOSE_H
#define LBRCAP_ROUTE_CHOOSE_H

#include "probe/probe.h"

/* Opens the tap on a probe for the site: one that is there already, or a new one. */
int route_open_tap(struct tap *tap, const struct site *site, const struct probe_config *config,
		   struct refusal *why);

/* As tap_settle(). If ftrace turns out to be off, it moves the tap to a probe that needs none. */
int route_settle_tap(struct tap *tap, const struct probe_config *config, struct refusal *why);

/* Makes sure that the probe's trigger is measured, under the branch filter if the user has one. */
int route_prepare(struct probe *probe, const struct probe_config *config, struct refusal *why);

/* The entries that the probe's trigger wastes under @filter; 0 if that isn't known. */
unsigned int route_wasted(const struct probe *probe, u32 filter);
/* Whether a settled probe leaves under half of the LBR, with the branch filter "any". */
bool route_leaves_little(const struct probe *probe);

/* Runs the self-test on each online CPU. Returns the number of @results, up to nr_cpu_ids. */
int route_test(enum lbrcap_route route, enum lbrcap_at at, struct lbrcap_selftest *results,
	       struct refusal *why);

#endif
