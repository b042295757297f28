/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a session that hits touch: it counts them, and puts the wanted ones in rings. */
#ifndef LBRCAP_NETLINK_RECORD_H
#define LBRCAP_NETLINK_RECORD_H

#include <linux/irq_work.h>

#include "base/refusal.h"
#include "filter/filter.h"
#include "filter/rate.h"
#include "filter/where.h"
#include "netlink/ring.h"

/*
 * The first hit that a CPU records after it has lost some is preceded in its ring by a gap: a bare
 * struct lbrcap_hit with this site, whose @retval is the CPU's count of lost hits so far.
 */
#define GAP_SITE LBRCAP_MAX_SITES

struct recorder_cpu {
	struct ring ring;
	struct rate_limit limit;
	u64 filtered, throttled, lost;
	u64 bad_pointers; /* among the filtered */
	u64 lost_at_gap;  /* @lost in the ring's last gap */
	u64 full_since;	  /* when a hit first found the ring full, after that gap; or 0 */
	struct lbrcap_step_totals stepped;
	u64 hits[]; /* of each site */
};

struct recorder {
	struct recorder_cpu __percpu *cpus;
	const struct filter *filter;
	u32 flags; /* LBRCAP_F_* */
	u32 rate;
	u32 depth; /* 0 without the LBR */
	u32 ring_size;
	u64 slower;
	bool has_details;	 /* at any site */
	u64 memory;		 /* of the rings and the pool */
	struct step_order order; /* with no steps, unless a site is stepped */
	struct path_pool paths;
	bool counting;
	atomic64_t count; /* of the hits still wanted */

	bool lacked_keeper; /* a wanted hit has */
	bool woken;	    /* a hit has queued @wake_up since the sender last looked */
	struct irq_work wake_up;
	struct task_struct *sender; /* with a reference */
};

struct recorder_tap {
	struct tap tap;
	struct recorder *recorder;
	u16 index;
	u8 strings; /* a bit for each argument that points to one */
	u32 flags;  /* LBRCAP_SITE_* */
	const struct where *where;
};

/* @buffer is the size of each ring, or 0 for the default. To be freed after a failure too. */
int recorder_init(struct recorder *recorder, unsigned int nr_sites, u32 buffer,
		  struct refusal *why);
/* Once no tap can be hit. */
void recorder_free(struct recorder *recorder);

/* What a struct recorder_tap does with a hit. */
void record_hit(struct tap *tap, struct hit *hit);
const struct step_order *record_order(struct tap *tap, const struct hit *hit);

static inline bool record_is_of_watch(const struct recorder_tap *site)
{
	return site->flags & (LBRCAP_SITE_WRITE | LBRCAP_SITE_ACCESS);
}

static inline bool record_has_details(const struct recorder_tap *site)
{
	return site->strings || site->recorder->slower || record_is_of_watch(site);
}

static inline bool recorder_has_its_count(struct recorder *recorder)
{
	return recorder->counting && atomic64_read(&recorder->count) <= 0;
}

#endif
