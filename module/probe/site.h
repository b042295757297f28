/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a site of an address, and judges what may be done there. Under the attach lock. */
#ifndef LBRCAP_PROBE_SITE_H
#define LBRCAP_PROBE_SITE_H

#include <linux/string.h>

#include "base/refusal.h"
#include "capture/hit.h"

/* May yield. Whether the address starts an instruction is for the trigger to find out. */
int site_init(struct site *site, const struct lbrcap_site *spec, enum lbrcap_route route,
	      struct refusal *why);
/* The caller keeps the probe lock until the site has its probe, or else its module could go. */
int site_init_tracepoint(struct site *site, const char *name, struct refusal *why);
int site_init_watch(struct site *site, const struct lbrcap_site *spec, unsigned int size,
		    struct refusal *why);
/* The self-test's site of that kind. */
void site_init_in_ladder(struct site *site, enum lbrcap_at at);

/* Refuses a site for one of its hazards. */
int site_refuse(const struct site *site, const char *hazard, struct refusal *why);
bool site_step_past_hook(struct site *site);

static inline bool site_equal(const struct site *a, const struct site *b)
{
	return a->addr == b->addr && a->at == b->at && a->size == b->size &&
	       strcmp(a->name, b->name) == 0;
}

static inline bool site_is_past_hook(const struct site *site)
{
	return site->at == LBRCAP_AT_ENTRY && site->insn - site->addr >= REL32_INSN_SIZE;
}

/* There a kprobe is a call. Anywhere else it is a trap, at least at first. */
static inline bool site_is_on_hook(const struct site *site)
{
	return IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) && site->traceable &&
	       site->at != LBRCAP_AT_OFFSET && !site_is_past_hook(site);
}

static inline bool site_takes_kprobes(const struct site *site)
{
	return site_is_code(site) &&
	       (!site->kprobe_hazard || (site_is_on_hook(site) && !site->handles_probes));
}

/* The instructions at which the site is hit: a return's exits, or else the one. */
static inline unsigned int site_insns(const struct site *site, const unsigned long **insns)
{
	*insns = site->at == LBRCAP_AT_RETURN ? site->exits : &site->insn;
	return site->at == LBRCAP_AT_RETURN ? site->nr_exits : 1;
}

#endif
