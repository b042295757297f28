/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lives of probes and taps, which capture/hit.h defines.
 *
 * The probe lock covers everything that attaches or detaches: probes, taps, keepers and
 * measurements. A hit takes no lock. It runs with interrupts off, so whatever it can reach is
 * unpublished, then waited out with an IPI, and only then freed. Unlike RCU, that also covers a
 * hit in the idle loop.
 *
 * The overload guard, other users' detaching and every insmod need that lock, so whoever works
 * through many sites yields it between them. The attach lock, which only those who attach take,
 * keeps their requests apart meanwhile.
 */
#ifndef LBRCAP_PROBE_PROBE_H
#define LBRCAP_PROBE_PROBE_H

#include "base/lock.h"
#include "base/refusal.h"
#include "capture/hit.h"

/* Enough for a function in which every thread of a server sleeps. The kernel's default is 10. */
#define DEFAULT_MAXACTIVE 4096U

#define TRIGGER_MAX_OFFERS 2

/* What a user asks of a probe. */
struct probe_config {
	enum lbrcap_route route;
	unsigned int maxactive;
	bool needs_maxactive; /* a probe with fewer won't do */
	bool needs_args;      /* at a return: what its entry saw, such as arguments and the time */
	bool needs_history;   /* the user holds the keepers */
	bool names_tasks;     /* the user wants only some, and its taps have order() */
	bool has_other_sites;
	bool spares_breakpoints; /* "auto" takes none where ftrace has a hook */
};

/* A trigger is one way from a probed instruction to capture_hit(). All run under the probe lock. */
struct trigger_ops {
	enum lbrcap_route route; /* by which users ask for it */
	const char *name;
	unsigned int kinds; /* BIT(LBRCAP_AT_*) of the sites that it serves */
	size_t size;	    /* of its own structure, which starts with the struct probe */
	/* It needs its instructions to run in place, and may find the LBR stopped. */
	bool in_debug_exception;
	/* Its hits come once the function has returned: to a trampoline, unless it is a breakpoint.
	 */
	bool comes_after_return;
	/* The self-test has no site for it. Another trigger has the same way in, or it has none. */
	const struct trigger_ops *tested_as;
	bool needs_no_test;

	/* Whether it can serve the site at all. Changes nothing. */
	int (*admit)(const struct site *site, const struct probe_config *config,
		     struct refusal *why);
	/* Optional. The places at which "auto" should weigh it, if not just the site; how many. */
	unsigned int (*offer)(const struct site *site, const struct probe_config *config,
			      struct site places[TRIGGER_MAX_OFFERS]);
	/* Optional. The kind of self-test that wastes as much as this site, if not its own. */
	enum lbrcap_at (*stand_in)(const struct site *site);
	/* Optional. Whether another user of the same site can share the probe. */
	bool (*suits)(const struct probe *probe, const struct probe_config *config);

	/* Starts to attach. A failure leaves nothing behind. */
	int (*attach)(struct probe *probe, struct refusal *why);
	/* Optional. Returns once the probe is live; after a failure it is still to be detached. */
	int (*settle)(struct probe *probe, struct refusal *why);
	/* Optional. Lets go of all that its last tap has lent it. No yield has come since its
	 * close. */
	void (*retire)(struct probe *probe);
	/* Detaches a list of probes, and may yield. The caller waits out the last hits. */
	void (*detach)(struct list_head *probes);

	/* Optional. The hits that the kernel skipped. */
	unsigned long (*missed)(const struct probe *probe);
	/* Optional. Whether someone else's probe now runs the probed instruction elsewhere. */
	bool (*is_shadowed)(const struct probe *probe);
};

extern struct list_head probes;
extern unsigned int nr_probes;
extern unsigned long attach_count; /* of the requests to attach, this one included */

int probes_allowed(struct refusal *why);
void probes_unlock(void); /* reaps first */
/* Lets those who wait for the lock have it. They may end any tap, and put the keepers. */
void probes_yield(void);

/* Takes both locks, unless the task is told to stop first. */
int attach_begin(struct refusal *why);
/* Between two sites: yields, and fails if the task has been told to stop. */
int attach_pause(struct refusal *why);
void attach_end(void);
/* Between those: lets a hit in any task touch what has been vmalloc'ed so far. */
void map_memory_everywhere(void);

/* The rest runs under the probe lock. The caller opens a tap on a new probe. */
struct probe *probe_attach(const struct trigger_ops *trigger, const struct site *site,
			   const struct probe_config *config, struct refusal *why);
void probe_end_taps(struct probe *probe, enum lbrcap_reason reason);

/*
 * Taps are opened, settled and started in batches, since the kernel makes each step wait for a
 * grace period. A closed tap may be hit until probes_reap() or the unlock.
 */
void tap_open(struct tap *tap, struct probe *probe);
int tap_settle(struct tap *tap, struct refusal *why);
void tap_start(struct tap *tap);
void tap_close(struct tap *tap);
/* Closes it for its user, and tells the user. */
void tap_end(struct tap *tap, enum lbrcap_reason reason);
/* Detaches the probes that have no tap left, and waits until no closed tap can be hit. Yields. */
void probes_reap(void);
/* The same for a few probes, without yielding. */
void probes_sync(void);

const char *tap_end_text(enum lbrcap_reason reason);
/* For a tap that has ended before it was started. */
int tap_refuse_ended(const struct tap *tap, struct refusal *why);

#endif
