/* SPDX-License-Identifier: GPL-2.0 */
/* What a run is about, apart from its hits. A recording holds the same. */
#ifndef LBRCAP_MODEL_TRACE_H
#define LBRCAP_MODEL_TRACE_H

#include <linux/lbrcap.h>

#include "base/buf.h"

/* These numbers are in recordings. */
enum site_at {
	AT_ENTRY,
	AT_OFFSET,
	AT_RETURN,
	AT_INLINE,
	AT_TRACEPOINT,
	AT_WRITE,
	AT_ACCESS,
	AT_WARN,
	AT_OOPS, /* this and the next are only in a kernel's log */
	AT_PANIC,
	NR_SITE_ATS
};

/* The size of a function's result in bytes, or one of these. */
#define RESULT_UNKNOWN 0
#define RESULT_VOID    0xff

/* How a value is shown. These numbers are in recordings too. */
enum form {
	FORM_RAW, /* a pointer, or of no known type */
	FORM_SIGNED,
	FORM_UNSIGNED,
	FORM_BOOL,
	FORM_STRING,
	NR_FORMS
};

/* A parameter of a function or a tracepoint. The nth is in the nth argument register. */
struct param {
	char *name, *type;
	u8 size;
	u8 form;
};

/* What the module tests at each hit. Empty, it always holds. */
struct fetch_list {
	VECTOR(struct lbrcap_op) ops;
	struct buf text;
};

struct site {
	u64 addr;    /* of the instruction or of the watched memory; or 0 */
	char *probe; /* what the user calls it */
	enum site_at at;
	u8 result;  /* a size, or RESULT_* */
	u8 trigger; /* LBRCAP_ROUTE_* */
	struct lbrcap_site_totals totals;
	u64 shown;	   /* the hits that went to the output */
	u32 detach_reason; /* LBRCAP_REASON_*, if it is detached */

	u8 result_form;
	u8 watch_size;
	VECTOR(struct param) params; /* with --args, as far as they are known */
	struct fetch_list condition;

	bool is_syscall; /* @probe is its name */
	bool is_optional;
	bool is_from_glob;
	bool is_refused;
	bool is_detached;
	bool is_judged, is_chosen; /* by the command line of --read */
	bool may_be_inlined;	   /* it was named, and there may be copies without a probe */
};

/* A process or thread that the user has named, in the reader's PID namespace and on the host. */
struct host_id {
	u32 own, host;
};

struct trace {
	u64 boot_time_ns;
	struct lbrcap_lbr lbr;
	u32 branch_filter; /* BRANCH_* */
	u32 flags;	   /* LBRCAP_F_* */
	VECTOR(struct site) sites;
	bool is_about_failures; /* it was made with --why */
	bool is_in_pid_namespace;
	VECTOR(struct host_id) host_ids;

	bool is_full;	 /* no more hits are shown: the count is reached, or a sink takes no more */
	bool has_failed; /* a sink has lost data, and has said so */
	struct lbrcap_totals totals;
	struct lbrcap_step_totals stepped;
	u64 bad_pointers; /* the filtered hits whose condition couldn't read memory */
	u64 overwritten;  /* and those for which newer ones have left no room in a recording */
	bool has_command_status;
	int command_status;
	bool is_cut_short; /* a recording's end wasn't read: the totals count only what was */
};

/* The hits of any other site come from all over the kernel. */
static inline bool site_is_code(const struct site *site)
{
	return site->at <= AT_INLINE;
}

static inline bool site_is_watch(const struct site *site)
{
	return site->at == AT_WRITE || site->at == AT_ACCESS;
}

/* Its name without its system. */
static inline const char *site_tracepoint(const struct site *site)
{
	return strchr(site->probe, ':') ? strchr(site->probe, ':') + 1 : site->probe;
}

void site_free(struct site *site);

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
