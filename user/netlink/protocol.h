/* SPDX-License-Identifier: GPL-2.0 */
/* A session with the module: a configuration goes in, and events come out. */
#ifndef LBRCAP_NETLINK_PROTOCOL_H
#define LBRCAP_NETLINK_PROTOCOL_H

#include "model/event.h"
#include "model/filter.h"
#include "netlink/module_socket.h"

/* A number is 0 for the module's default. */
struct session_config {
	u32 flags;	   /* LBRCAP_F_* */
	u32 branch_filter; /* BRANCH_* */
	enum lbrcap_route route;
	u32 depth, buffer, maxactive, max_steps;
	u64 count, duration_ns, slower_ns;
	bool has_rate;
	u32 rate;
};

/* A request to start, which still needs its sites. With @ancestor, only its descendants count. */
struct nl_msg *protocol_start(struct module_socket *sock, const struct session_config *config,
			      const struct filter *filter, u32 ancestor);
/* @strings has a bit for each argument that is a string. */
void protocol_add_site(struct nl_msg *request, const struct site *site, struct lbrcap_site place,
		       u32 strings);

/* Yields the events in a message, and puts its totals into @trace. False if it is malformed. */
bool protocol_events(const struct message *message, struct trace *trace, event_fn *emit,
		     void *sink);
/* The same for the records of hits, back to back. */
bool protocol_hits(const char *records, size_t size, struct trace *trace, event_fn *emit,
		   void *sink);

#endif
