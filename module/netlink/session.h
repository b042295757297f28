/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one netlink socket has asked for: its sites, their probes and its counts.
 *
 * The request's task creates and attaches a session. From then on only its sender thread touches
 * it, apart from hits and from @stopping, until a work item stops that thread and frees it.
 */
#ifndef LBRCAP_NETLINK_SESSION_H
#define LBRCAP_NETLINK_SESSION_H

#include "incident/warn.h"
#include "netlink/record.h"
#include "probe/keeper.h"

/* A request to start, as <uapi/linux/lbrcap.h> describes it. 0 means that it isn't given. */
struct session_config {
	u32 flags, branch, depth, rate, buffer, maxactive, max_steps;
	u64 count, duration, slower;
	struct filter filter;
	unsigned int nr_sites;
	struct site_config {
		struct lbrcap_site spec;
		enum lbrcap_route route;
		u8 strings, watch_size;
		char tracepoint[LBRCAP_MAX_NAME];
		struct where where;
	} sites[];
};

struct session_site {
	struct recorder_tap rec;
	struct lbrcap_site_state state;
	struct warn_user warn;
	u64 delivered;
};

struct session {
	struct session_config *config;
	struct recorder recorder;
	struct hold hold;
	bool stopping;
	u64 rejected; /* hits that the socket wouldn't take, as when it has a filter */
	u32 branch;   /* the keepers' branch filter, while the session holds them */
	u32 maxactive;
	unsigned int nr_sites;
	struct session_site sites[];
};

#define for_each_site(site, session) \
	for (site = (session)->sites; site < (session)->sites + (session)->nr_sites; site++)

void session_config_free(struct session_config *config);

/* Takes over @config. Returns the session attached, and already filling its rings. */
struct session *session_create(struct session_config *config, struct refusal *why);
/* Turns the LBR on beyond its tasks if need be. Says once why that was done, by it or another. */
enum lbrcap_reason session_widen(struct session *session);
/* After this no hit touches the session. May be called again. */
void session_detach(struct session *session);
void session_destroy(struct session *session);

/* Once it is detached. */
void session_site_totals(struct session *session, unsigned int index,
			 struct lbrcap_site_totals *totals);
void session_step_totals(struct session *session, struct lbrcap_step_totals *totals);
u64 session_bad_pointers(struct session *session);
void session_totals(struct session *session, struct lbrcap_totals *totals);

#endif
