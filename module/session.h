/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one netlink socket has asked for: its taps, its filter, its rings and its counts.
 *
 * The request's task creates and attaches a session. From then on only its sender thread touches
 * it, apart from hits and from @stopping, until a chore stops that thread and frees it.
 */
#ifndef LBRCAP_SESSION_H
#define LBRCAP_SESSION_H

#include <linux/irq_work.h>

#include "filter.h"
#include "guard.h"
#include "ring.h"

struct session_site {
	struct tap tap;
	struct session *session;
	u16 index;
	u32 flags; /* LBRCAP_SITE_* */
	struct lbrcap_site_state state;
	u64 delivered;
};

/*
 * The first hit that a CPU records after it has lost some is preceded in its ring by a gap: a bare
 * struct lbrcap_hit with this site, whose @retval is the CPU's count of lost hits so far.
 */
#define GAP_SITE LBRCAP_MAX_SITES

struct session_cpu {
	struct ring ring;
	struct rate_limit limit;
	u64 filtered, throttled, lost;
	u64 lost_at_gap; /* @lost in the ring's last gap */
	u64 full_since;	 /* when a hit first found the ring full, after that gap; or 0 */
	u64 hits[];	 /* of each site */
};

struct session {
	struct session_cpu __percpu *cpus;
	u32 flags; /* LBRCAP_F_* */
	u32 rate;
	u32 depth;	 /* 0 without the LBR */
	u32 record_size; /* at most */
	u32 buffer;
	bool counting;
	atomic64_t count; /* of the hits still wanted */
	u64 duration;	  /* in ns */
	u64 rejected;	  /* hits that the socket wouldn't take, as when it has a filter */

	bool woken; /* a hit has queued @wake_up since the sender last looked */
	bool stopping;
	struct irq_work wake_up;
	struct task_struct *sender; /* with a reference */

	u32 branch; /* the keepers' filter, while the session holds them */
	u32 maxactive;
	struct filter filter;
	unsigned int nr_sites;
	struct session_site sites[];
};

static __always_inline bool session_has_its_count(struct session *session)
{
	return session->counting && atomic64_read(&session->count) <= 0;
}

/* Returns it attached, and already filling its rings. */
struct session *session_create(const struct nl_request *request, struct refusal *why);
void session_destroy(struct session *session);

/* Once it is detached. */
void session_site_totals(struct session *session, unsigned int index,
			 struct lbrcap_site_totals *totals);
void session_totals(struct session *session, struct lbrcap_totals *totals);

#endif
