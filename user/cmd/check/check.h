/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of --check share. */
#ifndef LBRCAP_CMD_CHECK_CHECK_H
#define LBRCAP_CMD_CHECK_CHECK_H

#include <glob.h>

#include "arch/x86/cpuid.h"
#include "netlink/socket.h"
#include "output/output.h"

/* From good to bad. */
enum status {
	STATUS_OK,
	STATUS_WARNING, /* lbrcap works, with a limit */
	STATUS_UNKNOWN,
	STATUS_FAILED,
};

/* One self-test: a route to one kind of site under one filter, on every CPU. */
struct trial {
	enum lbrcap_at at;
	enum lbrcap_route route;
	u32 branch;
	enum lbrcap_reason reason;
	char *refusal; /* its message, or NULL if there are results */
	VECTOR(struct lbrcap_selftest) results;
};

struct check {
	struct output output;
	struct buf fields; /* more JSON for the next finding */
	struct buf failed; /* the names of the findings that have */
	struct cpu cpu;
	bool needs_signature;

	struct link link;
	bool linked; /* the module answers us; else the rest is zero */
	u32 sessions;
	u32 held_branch;     /* the filter that lbrcap's other users have set */
	bool perf_holds_any; /* so that a route can't be tried again with "cond" */
	u32 foreign_cpus;

	struct lbrcap_lbr lbr;
	VECTOR(struct trial) trials;
	struct trial refused; /* for a reason that no route would escape */
};

/* check_print.c */

/* Prints a finding. The message's further lines, which begin with "\n  ", are the remedy. */
PRINTF(4)
void finding(struct check *check, const char *name, enum status status, const char *format, ...);
/* These add a field to the JSON of the next finding. */
void field_string(struct check *check, const char *name, const char *value);
void field_number(struct check *check, const char *name, long value);
void field_bool(struct check *check, const char *name, bool value);
void print_trials(struct check *check);
void print_verdict(struct check *check, enum status status, const char *text);

/* check_system.c: needs neither the module nor root. */
void check_system(struct check *check);

/* check_module.c */
void check_module(struct check *check);
void check_lbr(struct check *check);
void check_lbr_users(struct check *check);

/* check_selftest.c */
void run_trials(struct check *check);
/* Returns whether there was anything to judge. */
bool judge_trials(struct check *check);
/* "right", "exhausted", "wrong", "no-hit", "stale" or "disturbed". */
const char *result_name(const struct lbrcap_selftest *result);

#endif
