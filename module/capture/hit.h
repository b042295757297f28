/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a hit sees. A site is a place in the kernel's text or memory. A probe is one site, attached
 * by one trigger. A tap is one user's share of a probe: a site of a netlink session, or the perf
 * events on one address. probe/ makes and changes all three.
 */
#ifndef LBRCAP_CAPTURE_HIT_H
#define LBRCAP_CAPTURE_HIT_H

#include <linux/list.h>
#include <linux/ptrace.h>

#include "capture/path.h"
#include "capture/trim.h"
#include "compat/irqflags.h"

struct hold;
struct trigger_ops;

struct site {
	enum lbrcap_at at;
	unsigned long addr; /* of the function, the instruction, the memory or the tracepoint */
	unsigned int size;  /* of the memory */
	char name[LBRCAP_MAX_NAME]; /* of the tracepoint */

	/* The rest is for a site in code. */
	struct extent function;
	unsigned long insn;  /* where a probe goes: at an entry, past any ENDBR */
	bool traceable;	     /* the function starts with ftrace's hook */
	bool handles_probes; /* a kprobe in it could recurse, even on the hook */
	bool is_optional;
	/* Why a trap here isn't known to be safe; NULL if it is. */
	const char *kprobe_hazard, *breakpoint_hazard;
	unsigned int nr_exits;
	unsigned long exits[LBRCAP_MAX_EXITS];
};

/* A tracepoint or a watch may be hit from anywhere. */
static inline bool site_is_code(const struct site *site)
{
	return site->at <= LBRCAP_AT_RETURN;
}

/* The time that one CPU has spent on a probe, in TSC cycles. */
struct probe_load {
	u64 cycles;
	u64 seen; /* by the guard */
};

struct probe {
	struct site site;
	struct hlist_head taps; /* the started ones */
	struct probe_load __percpu *load;
	u32 trap_cycles; /* of a hit, spent outside capture_hit() */
	bool is_timed;	 /* a tap wants to know when each call began */
	bool is_stepped; /* a kprobe that stays a trap */
	bool fills_lbr;	 /* with its way in, by the self-test under the keepers' filter */
	/* Optional. Whether another tracer's handler may have run on this hit's way in. */
	bool (*has_company)(const struct probe *probe);

	/* No hit reads the rest. */
	const struct trigger_ops *trigger;
	struct list_head node;
	struct list_head users; /* the open taps */
	unsigned int maxactive;
	unsigned int switches;	       /* the SWITCH_* that it needs to be on */
	unsigned int kprobes_seen_off; /* the count of such times, when it began */
	bool is_settled;
	bool may_be_jump;    /* a kprobe that covers the instructions after its own, or soon will */
	bool blocks_patches; /* of its function, by a kprobe on the hook */
};

/* A tap may call no kernel function, and may only count, unless the hit is HIT_NORMAL. */
enum hit_kind {
	HIT_NORMAL,
	HIT_OWN,    /* in a function that another hit has called */
	HIT_UNSAFE, /* in an NMI on top of another hit, or where RCU isn't watching */
};

struct hit {
	/* From the trigger. */
	u64 control; /* the LBR's, before the freeze */
	struct quiet_irqs irqs;
	struct probe *probe;
	struct pt_regs *regs;	/* with the stack pointer as it is at the site; or NULL */
	const u64 *args;	/* if they aren't in @regs */
	struct call_path *path; /* of a stepped call, which has returned; or NULL */
	unsigned long ip;	/* the probed instruction; 0 once it has returned */
	unsigned long way_out;	/* where the program will go on; 0 if that isn't known yet */
	u64 called_at;		/* by the clock of the hits; 0 unless it is a timed return */
	u64 value, old_value;	/* only of a watch */
	bool in_debug_exception;
	bool ip_follows_call; /* the handler was called, and @ip is its return address */

	enum hit_kind kind;
	bool stopped_by_debug; /* the LBR was off, and is to be turned on */
	bool has_freeze_flag;
	u8 freeze_flag; /* from nmi_flag_for_freeze(), as the hit began */
	struct history history;
	const struct history *recalled; /* an earlier one that stands for it, or NULL */
};

/* How a tap wants a call to be stepped. */
struct step_order {
	struct path_pool *pool; /* NULL for no path */
	u32 max_steps;
};

struct tap {
	struct hlist_node started;
	/* In any context, with interrupts off and the LBR frozen. */
	void (*hit)(struct tap *tap, struct hit *hit);
	/* Optional, in the same contexts. A call has begun whose return won't be a hit. */
	void (*miss)(struct tap *tap);
	/* For triggers that follow single calls. At a call's entry; NULL if it isn't wanted. */
	const struct step_order *(*order)(struct tap *tap, const struct hit *hit);
	/* Optional, under the probe lock. The module has closed the tap, and set @ended. */
	void (*tell_end)(struct tap *tap);

	struct probe *probe; /* NULL unless open */
	struct list_head opened;
	const struct hold *hold;  /* its user's on the keepers, if that is guarded */
	bool guarded;		  /* an overload ends it */
	enum lbrcap_reason ended; /* set, last, if the module has closed it */
	u64 ended_at;		  /* by the clock of the hits */
	unsigned long missed;	  /* valid once closed */
};

/* For taps. */
void hit_args(const struct hit *hit, u64 *args);
void hit_regs(const struct hit *hit, struct pt_regs *regs);
/* Writes up to LBRCAP_MAX_STACK addresses, the site's first, and returns their number. */
unsigned int hit_stack(const struct hit *hit, u64 *stack);

#endif
