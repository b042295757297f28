/* SPDX-License-Identifier: GPL-2.0 */
/* What a run is about, apart from its hits. A recording holds the same. */
#ifndef LBRCAP_MODEL_TRACE_H
#define LBRCAP_MODEL_TRACE_H

#include <linux/lbrcap.h>

#include "base/util.h"

/* These numbers are in recordings. */
enum site_at {
	AT_ENTRY,
	AT_OFFSET,
	AT_RETURN,
	AT_INLINE,
	NR_SITE_ATS
};

/* The size of a function's result in bytes, or one of these. */
#define RESULT_UNKNOWN 0
#define RESULT_VOID    0xff

struct site {
	u64 addr;
	char *probe; /* what the user calls it */
	enum site_at at;
	u8 result;  /* a size, or RESULT_* */
	u8 trigger; /* LBRCAP_ROUTE_* */
	struct lbrcap_site_totals totals;
	u64 shown;	   /* the hits that went to the output */
	u32 detach_reason; /* LBRCAP_REASON_*, if it is detached */

	bool is_syscall; /* @probe is its name */
	bool is_optional;
	bool is_from_glob;
	bool is_refused;
	bool is_detached;
	bool may_be_inlined; /* it was named, and there may be copies without a probe */
};

struct trace {
	u64 boot_time_ns;
	struct lbrcap_lbr lbr;
	u32 branch_filter; /* BRANCH_* */
	u32 flags;	   /* LBRCAP_F_* */
	VECTOR(struct site) sites;
	bool is_about_failures; /* it was made with --why */

	bool is_full;	 /* no more hits are shown: the count is reached, or a sink takes no more */
	bool has_failed; /* a sink has lost data, and has said so */
	struct lbrcap_totals totals;
	struct lbrcap_step_totals stepped;
	bool has_command_status;
	int command_status;
	bool is_cut_short; /* a recording's end wasn't read: the totals count only what was */
};

/* --why has hundreds, which aren't worth listing. */
static inline bool site_is_unused_syscall(const struct trace *trace, const struct site *site)
{
	return trace->is_about_failures && site->is_syscall && !site->totals.hits &&
	       !site->totals.missed;
}

bool trace_is_stepped(const struct trace *trace);
const char *site_at_name(enum site_at at);
/*
 * Of the hits that the module sent, moves those that weren't @received to "lost", and those that
 * were received but not shown to "filtered".
 */
void trace_settle(struct trace *trace, u64 received);
void trace_free(struct trace *trace);

#endif
