// SPDX-License-Identifier: GPL-2.0
#include "base/say.h"
#include "output/totals.h"

#define MAX_SITES_SHOWN 20

static int by_hits(const void *a, const void *b)
{
	const struct site *x = a, *y = b;

	return x->totals.hits != y->totals.hits ? COMPARE(y->totals.hits, x->totals.hits) :
						  COMPARE(x->addr, y->addr);
}

static void add_sites(struct buf *message, const struct trace *trace, struct locations *locs)
{
	AUTO_FREE VECTOR(struct site) sites = { 0 };

	for (size_t i = 0; i < trace->sites.len; i++)
		if (!trace->sites.at[i].is_refused)
			*vector_add(&sites) = trace->sites.at[i];
	vector_sort(&sites, by_hits);
	for (size_t i = 0; sites.len > 1 && i < MIN(sites.len, MAX_SITES_SHOWN); i++) {
		const struct site *site = &sites.at[i];
		const char *label = locations_get(locs, site->addr)->label;

		buf_printf(message, "\n  %8llu hit%-1s %8llu delivered  ", site->totals.hits,
			   plural(site->totals.hits), site->totals.delivered);
		if (site_is_code(site) && !starts_with(label, site->probe))
			buf_printf(message, "%s at ", site->probe);
		buf_str(message, site_is_code(site) ? label : site->probe);
		buf_str(message, site->is_detached ? " (detached)" : "");
	}
	if (sites.len > MAX_SITES_SHOWN)
		buf_printf(message, "\n  and %zu more sites, which --json lists",
			   sites.len - MAX_SITES_SHOWN);
}

void totals_say(const struct trace *trace, struct locations *locs)
{
	const struct lbrcap_totals *totals = &trace->totals;
	AUTO_FREE struct buf message = { 0 };

	buf_printf(
		&message,
		"%llu hit%s: %llu delivered, %llu filtered, %llu throttled, %llu lost; %llu missed",
		totals->hits, plural(totals->hits), totals->delivered, totals->filtered,
		totals->throttled, totals->lost, totals->missed);
	if (trace->has_command_status)
		buf_printf(&message, "; command status %d", trace->command_status);
	if (trace->is_cut_short)
		buf_str(&message, "; only of the part that was read");
	if (!trace->is_about_failures)
		add_sites(&message, trace, locs);
	say("%s", buf_string(&message));
}

/* Whether this is the first site of its probe, and none of them has had a hit. */
static bool is_silent(const struct trace *trace, size_t index)
{
	for (size_t i = 0; i < trace->sites.len; i++)
		if (strcmp(trace->sites.at[i].probe, trace->sites.at[index].probe) == 0 &&
		    (i < index || trace->sites.at[i].totals.hits))
			return false;
	return true;
}

void totals_advise(const struct trace *trace, u64 stale)
{
	const struct lbrcap_totals *totals = &trace->totals;
	size_t detached = 0;

	vector_for_each(site, &trace->sites)
		detached += site->is_detached && site->detach_reason != LBRCAP_REASON_INIT_OVER;
	if (trace_is_stepped(trace) && !trace->is_cut_short)
		say("stepping took %.2f s, for %llu instructions in %llu call%s%s",
		    (double)trace->stepped.time_ns / NSEC_PER_SEC, trace->stepped.steps,
		    totals->hits, plural(totals->hits),
		    trace->stepped.time_ns > NSEC_PER_SEC && trace->sites.len > MAX_SITES_SHOWN ?
			    "\n  --syscall NAME,... steps fewer" :
			    "");
	if (detached)
		say("%zu site%s detached before the end, and later hits there are in no count",
		    detached, detached == 1 ? " was" : "s were");
	if (totals->lost)
		say("%llu lost: the ring was full, or the hit came where it can't be recorded\n"
		    "  raise --buffer, narrow the filters, or use --write or --summary, which read faster",
		    totals->lost);
	if (trace->bad_pointers)
		say("%llu of the filtered hits had a bad pointer: --where couldn't read what it leads to",
		    trace->bad_pointers);
	if (trace->overwritten)
		say("%llu of the filtered hits are older ones, which were overwritten",
		    trace->overwritten);
	if (totals->throttled)
		say("%llu throttled: raise --rate, or narrow the filters", totals->throttled);
	if (totals->missed && trace_is_stepped(trace))
		say("%llu missed: a call isn't stepped in an interrupt, in a task that another reader is stepping, or on a CPU that needs a rest",
		    totals->missed);
	else if (totals->missed)
		say("%llu missed by the kernel's kprobes or by a breakpoint: too many calls were in flight, or one came inside another probe\n"
		    "  for a return probe, raise --maxactive",
		    totals->missed);
	if (stale > 1 && stale > totals->delivered / 10)
		say("%llu hits were stale, and have no branches\n"
		    "  " ONE_FILTER
		    ": look for a 'perf record -b', or a debugger that is stepping\n"
		    "  a named task's LBR is off while it exits: choose it with --comm to see that",
		    stale);
	for (size_t i = 0; i < trace->sites.len; i++)
		if (trace->sites.at[i].may_be_inlined && !trace->sites.at[i].is_detached &&
		    is_silent(trace, i))
			say("no hits at %s: nothing called it, or it is partly inlined into its callers\n"
			    "  %s",
			    trace->sites.at[i].probe,
			    trace->sites.at[i].at == AT_RETURN ?
				    "an inlined copy has no return: probe the caller" :
				    "to find inlined copies, " GET_DEBUGINFO);
}
