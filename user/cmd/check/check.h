/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of --check share. */
#ifndef LBRCAP_CMD_CHECK_CHECK_H
#define LBRCAP_CMD_CHECK_CHECK_H

#include "arch/x86/cpuid.h"
#include "base/json.h"
#include "cmd/options.h"
#include "output/output.h"

/* From good to bad. */
enum status {
	STATUS_OK,
	STATUS_WARNING, /* lbrcap works, with a limit */
	STATUS_UNKNOWN,
	STATUS_FAILED,
};

/* One self-test: a trigger to one kind of site under one branch filter, on every CPU. */
struct trial {
	enum lbrcap_at at;
	enum lbrcap_route trigger;
	u32 branch_filter;
	enum lbrcap_reason reason;
	char *refusal; /* its message, or NULL if there are results */
	VECTOR(struct lbrcap_selftest) results;
	struct lbrcap_snapshot snapshot; /* zeros from a module that sends none */
};

struct check {
	const struct options *options;
	struct output output;
	bool is_json;
	struct buf fields; /* JSON members for the next finding */
	struct buf failed; /* the names of the findings that have */
	struct cpu cpu;

	struct module_socket sock;
	bool is_connected; /* the module answers us; else the rest is zero */
	u32 sessions;
	u32 held_filter;     /* the branch filter that lbrcap's other users have set */
	bool perf_holds_any; /* so that a trigger can't be tried again with "cond" */
	u32 foreign_cpus;

	struct lbrcap_lbr lbr;
	VECTOR(struct trial) trials;
	struct trial refused; /* for a reason that no trigger would escape */
};

/* findings.c */

/* Prints a finding. The message's further lines, which begin with "\n  ", are the remedy. */
PRINTF(4)
void finding(struct check *check, const char *name, enum status status, const char *format, ...);
/* The last line: whether lbrcap works here. */
enum status print_verdict(struct check *check, bool is_tested);

/* system.c: needs neither the module nor root. */
void check_system(struct check *check);

/* module.c */
void check_module(struct check *check);
void check_lbr(struct check *check);
void check_lbr_users(struct check *check);

/* selftest.c */
void run_trials(struct check *check);
void print_trials(struct check *check);
/* Returns whether there was anything to judge. */
bool judge_trials(struct check *check);
/* Begins a line of JSON about the trial. */
void json_begin_trial(struct buf *buf, const char *type, const struct trial *trial);

/* cost.c */
void check_cost(struct check *check);

/* snapshots.c: --write. The file is made first, so that a refusal costs no wait. */
int snapshots_open(const char *path);
bool snapshots_write(const struct check *check, int fd);

#endif
