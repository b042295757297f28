/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe is one site, attached by one route. A tap is one user's share of a probe: a site of a
 * netlink session, or the perf events on one address.
 *
 * The probe lock, a mutex, covers everything that attaches or detaches: probes, taps, keepers and
 * measurements. A hit takes no lock. It runs with interrupts off, so whatever it can reach is
 * unpublished, then waited out with an IPI, and only then freed. Unlike RCU, that also covers a
 * hit in the idle loop.
 *
 * The overload guard, other users' detaching and every insmod need that lock, so whoever works
 * through many sites yields it between them. The attach lock, which only those who attach take,
 * keeps their requests apart meanwhile.
 */
#ifndef LBRCAP_PROBE_H
#define LBRCAP_PROBE_H

#include <linux/list.h>

#include "site.h"
#include "switches.h"

/* Enough for a function in which every thread of a server sleeps. The kernel's default is 10. */
#define DEFAULT_MAXACTIVE 4096U

struct hit;
struct route;

/* The time that one CPU has spent on a probe, in TSC cycles. */
struct probe_load {
	u64 cycles;
	u64 seen; /* by the guard */
};

struct probe {
	struct hlist_head taps; /* the started ones */
	struct probe_load __percpu *load;
	u32 trap_cycles; /* of a hit, spent outside capture() */
	const struct route *route;
	struct site site;
	unsigned int maxactive;
	struct list_head users; /* the open taps */
	struct switches switches;
	bool settled;
	bool is_stepped; /* a kprobe that stays a trap */
	struct list_head node;
};

struct tap {
	struct list_head opened;
	struct hlist_node started;
	/* In any context, with interrupts off and the LBR frozen. See struct hit. */
	void (*hit)(struct tap *tap, struct hit *hit);
	/* Optional, in the same contexts. A call has begun whose return won't be a hit. */
	void (*miss)(struct tap *tap);
	void (*tell_end)(struct tap *tap); /* optional; under the probe lock, after @ended is set */
	struct probe *probe;		   /* NULL unless open */
	bool guarded;			   /* an overload ends it */
	enum lbrcap_reason ended;	   /* set, last, if the module has closed it */
	u64 ended_at;			   /* by the clock of the hits */
	unsigned long missed;		   /* valid once closed */
};

/* What a user asks of a probe. */
struct probe_wish {
	enum lbrcap_route route;
	unsigned int maxactive;
	bool needs_maxactive; /* a probe with fewer won't do */
	bool needs_args;      /* at a return */
	bool needs_history;   /* the user holds the keepers */
};

extern struct list_head probes;
extern unsigned long attach_turn; /* counts the requests to attach */

int probes_init(void);
void probes_exit(void);

int probes_allowed(struct refusal *why);
void probes_lock(void);
void probes_unlock(void);
/* Lets those who wait for the lock have it. They may end any tap, and put the keepers. */
void probes_yield(void);

/* Takes both locks, unless the task is told to stop first. */
int attach_begin(struct refusal *why);
/* Between two sites: yields, and fails if the task has been told to stop. */
int attach_pause(struct refusal *why);
void attach_end(void);

/*
 * Under the probe lock. Taps are opened, settled and started in batches, since the kernel makes
 * each step wait for a grace period. A closed tap may be hit until probes_reap() or the unlock.
 */
int tap_open(struct tap *tap, const struct site *site, const struct probe_wish *wish,
	     struct refusal *why);
int tap_settle(struct tap *tap, struct refusal *why);
void tap_start(struct tap *tap);
void tap_close(struct tap *tap);
/* Detaches the probes that have no tap left, and waits until no closed tap can be hit. Yields. */
void probes_reap(void);
/* The same for a few probes, without yielding. */
void probes_sync(void);

struct probe *probe_attach(const struct site *site, enum lbrcap_route route, unsigned int maxactive,
			   struct refusal *why);
void tap_open_on(struct tap *tap, struct probe *probe);
void probe_end_taps(struct probe *probe, enum lbrcap_reason reason);

const char *tap_end_text(enum lbrcap_reason reason);
/* For a tap that has ended before it was started. */
int tap_refuse_ended(const struct tap *tap, struct refusal *why);

#endif
