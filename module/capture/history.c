// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>

#include "base/ksym.h"
#include "capture/cpu.h"
#include "capture/history.h"
#include "capture/nmi.h"
#include "compat/sched.h"

#define HIT_DOUBTFUL (LBRCAP_HIT_STALE | LBRCAP_HIT_DISTURBED | LBRCAP_HIT_EXHAUSTED)

/* Whether the LBR records what the keeper asked for. If not, the keeper is soon restarted. */
static bool keeper_is_in_charge(void)
{
	struct perf_event *keeper = cpu_active_keeper();

	if (!keeper || lbr_has_filter_of(keeper))
		return keeper;
	this_cpu_write(capture_cpu.keeper.restart, true);
	return false;
}

/* What speaks against the LBR before any entry is read. */
static u8 doubt_in_advance(const struct hit *hit)
{
	if (hit->in_debug_exception) {
		/* A PMI's handler may have turned it on again. */
		if (overhead.debug_stops_lbr && lbr_was_on(hit->control))
			return LBRCAP_HIT_DISTURBED;
	} else if (hit->stopped_by_debug) {
		return LBRCAP_HIT_STALE; /* by somebody else's, at some time */
	}
	if (!(lbr_was_on(hit->control) || hit->stopped_by_debug) || !keeper_is_in_charge())
		return LBRCAP_HIT_STALE;
	return hit->has_freeze_flag ? hit->freeze_flag : nmi_flag_for_freeze(hit->stopped_by_debug);
}

/* Nothing under a narrow filter would part a guest, or another tracer, from the program. */
static u8 doubt_about_site(const struct probe *probe)
{
	if (!branch_filter_is_narrow(branch_filter))
		return 0;
	if (probe->has_company && probe->has_company(probe))
		return LBRCAP_HIT_DISTURBED | LBRCAP_HIT_SHARED;
	return lbr_records_guests() && current_runs_guest() ? LBRCAP_HIT_DISTURBED : 0;
}

/* Only a stopped LBR is worth a look-up, to see whether it has stopped here. */
static struct extent function_of(const struct hit *hit)
{
	if (site_is_code(&hit->probe->site) || !hit->stopped_by_debug)
		return hit->probe->site.function;
	return function_at((void *)hit->ip);
}

unsigned long hit_returned_to(const struct hit *hit)
{
	return hit->in_debug_exception ? hit->way_out : overhead.trampoline;
}

/* Whether a return may have reached its caller by way of another tracer's handler. */
static bool may_be_diverted(const struct hit *hit)
{
	const struct probe *probe = hit->probe;

	return hit->in_debug_exception && !hit->ip &&
	       !extent_has(&probe->site.function, hit->history.end) && probe->has_company(probe);
}

static bool is_partly_learned(const struct hit *hit)
{
	const struct probe *probe = hit->probe;

	return probe->fills_lbr || (probe->is_stepped && hit->ip && overhead.trap_fills_lbr);
}

static void trim_by_filter(const struct trim *trim, struct history *history)
{
	if (branch_filter_is_narrow(branch_filter))
		trim_narrow(trim, history);
	else
		trim_any(trim, history);
}

/* An NMI has let the LBR go on under the reader, so this starts again from what it has saved. */
static noinline void trim_saved(struct trim *trim, struct hit *hit)
{
	struct history *history = &hit->history;

	if (!this_cpu_read(capture_cpu.nmi.saved)) {
		history->flags = LBRCAP_HIT_DISTURBED;
		return;
	}
	history->end = hit->ip;
	history->nr = history->wasted = history->flags = 0;
	trim->reader = lbr_read_saved();
	trim_by_filter(trim, history);
}

static void history_read(struct hit *hit)
{
	const struct capture_cpu *cpu = this_cpu_ptr(&capture_cpu);
	struct trim trim = {
		.reader = lbr_read_begin(),
		.depth = lbr.about.depth,
		.ip = hit->ip,
		.returned_to = hit_returned_to(hit),
		.function = function_of(hit),
		.ip_follows_call = hit->ip_follows_call,
		.last = cpu->way_out,
		.in_debug_exception = hit->in_debug_exception,
		.stopped_by_debug = hit->stopped_by_debug,
		.is_partly_learned = is_partly_learned(hit),
		/* No NMI interrupts another. A kprobe that is a trap only counts as one. */
		.follows_nmi = cpu->nmi.recent && !(in_nmi() && hit->way_out),
		.has_user = branch_filter & PERF_SAMPLE_BRANCH_USER,
	};

	trim_by_filter(&trim, &hit->history);
	if ((READ_ONCE(cpu->nmi.recent) || READ_ONCE(cpu->nmi.unmarked)) &&
	    lbr_has_moved(trim.reader))
		trim_saved(&trim, hit);
	if (trim.follows_nmi && !(hit->history.flags & HIT_DOUBTFUL))
		trim_nmi(&hit->history, branch_filter_is_narrow(branch_filter));
	/* Every way through the kernel has conditional branches, so these were junk, or hidden. */
	if (branch_filter & PERF_SAMPLE_BRANCH_COND && !hit->history.nr && !hit->history.flags)
		hit->history.flags = hit->history.wasted ? LBRCAP_HIT_EXHAUSTED : LBRCAP_HIT_STALE;
	if (may_be_diverted(hit))
		hit->history.flags = LBRCAP_HIT_DISTURBED | LBRCAP_HIT_SHARED;
}

unsigned int hit_history(struct hit *hit, struct lbrcap_branch *branches, unsigned int max)
{
	struct history *history = &hit->history;
	unsigned int nr;

	if (history->wanted >= max) {
		nr = min_t(unsigned int, history->nr, max);
		if (branches != history->branches)
			memcpy(branches, history->branches, nr * sizeof(*branches));
		return nr;
	}

	*history = (struct history){ .branches = branches, .end = hit->ip, .wanted = max };
	history->flags = doubt_in_advance(hit) ?: doubt_about_site(hit->probe);
	if (!history->flags)
		history_read(hit);
	if (history->flags & HIT_DOUBTFUL) {
		history->nr = 0;
		history->end = hit->ip;
	}
	return history->nr;
}

unsigned int hit_untrimmed(struct hit *hit, struct lbrcap_branch *branches)
{
	struct lbr_reader *reader;
	unsigned int nr;

	if (doubt_in_advance(hit))
		return 0;
	reader = lbr_read_begin();
	for (nr = 0; nr < lbr.about.depth && lbr_entry(reader, nr, LBR_ENDS)->to; nr++)
		branches[nr] = *lbr_entry(reader, nr, LBR_ALL);
	return nr;
}
