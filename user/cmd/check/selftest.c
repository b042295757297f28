// SPDX-License-Identifier: GPL-2.0
/* Has the module try every trigger on its own function, and judges the results. */
#include "cmd/check/check.h"
#include "cmd/refusal.h"
#include "model/names.h"

#define FILTER_ANY  (BRANCH_ANY | BRANCH_KERNEL)
#define FILTER_COND (BRANCH_COND | BRANCH_KERNEL)

#define TURN_PROBES_ON "see that /sys/kernel/debug/kprobes/enabled and kernel.ftrace_enabled are 1"

static const char *const at_names[] = { "entry", "offset", "return" };

enum outcome {
	OUTCOME_RIGHT,
	OUTCOME_EXHAUSTED, /* the way to the handler is longer than the LBR, which is no fault */
	OUTCOME_REPEATED,
	OUTCOME_NO_HIT,
	OUTCOME_DISTURBED,
	OUTCOME_STALE,
	OUTCOME_WRONG,
};

static const struct {
	const char *name;
	const char *message;
} outcomes[] = {
	[OUTCOME_RIGHT] = { "right" },
	[OUTCOME_EXHAUSTED] = { "exhausted" },
	[OUTCOME_REPEATED] = { "repeated",
			       "the newest entry came twice, so lbrcap takes other routes\n"
			       "  that may be this CPU's habit: report the file of --check --write" },
	[OUTCOME_NO_HIT] = { "no-hit",
			     "the probe never fired\n"
			     "  " TURN_PROBES_ON "\n"
			     "  a debugger or a hypervisor may take breakpoints for itself" },
	[OUTCOME_DISTURBED] = { "disturbed",
				"the LBR moved while it was read\n"
				"  end any 'perf record' or 'perf top', and try again" },
	[OUTCOME_STALE] = { "stale", "the LBR was off, or set up by someone else\n"
				     "  end any 'perf record -b' or Intel PT session\n"
				     "  a hypervisor may show an LBR that records nothing" },
	[OUTCOME_WRONG] = { "wrong",
			    "the history isn't the known path\n"
			    "  trust no history from this machine, and report the file of --check --write as a bug" },
};

static enum outcome outcome_of(const struct lbrcap_selftest *result)
{
	if (result->verdict == LBRCAP_VERDICT_RIGHT)
		return OUTCOME_RIGHT;
	if (result->verdict == LBRCAP_VERDICT_NO_HIT)
		return OUTCOME_NO_HIT;
	if (result->verdict != LBRCAP_VERDICT_FLAGGED)
		return OUTCOME_WRONG;
	if (result->flags == LBRCAP_HIT_CUT)
		return OUTCOME_REPEATED;
	if (result->flags & LBRCAP_HIT_STALE)
		return OUTCOME_STALE;
	return result->flags & LBRCAP_HIT_DISTURBED ? OUTCOME_DISTURBED : OUTCOME_EXHAUSTED;
}

static const char *result_name(const struct lbrcap_selftest *result)
{
	return outcomes[outcome_of(result)].name;
}

static enum outcome worst_outcome(const struct trial *trial)
{
	enum outcome worst = OUTCOME_RIGHT;

	vector_for_each(result, &trial->results)
		worst = MAX(worst, outcome_of(result));
	return worst;
}

static bool concerns_every_trigger(enum lbrcap_reason reason)
{
	return reason != LBRCAP_REASON_NO_ROUTE && reason != LBRCAP_REASON_NO_BREAKPOINT &&
	       reason != LBRCAP_REASON_FORBIDDEN;
}

/* The usual remedy for a missing trigger is another --attach, which --check doesn't take. */
static char *explain(const struct message *answer, int error)
{
	if (message_u32(answer, LBRCAP_A_REASON) != LBRCAP_REASON_NO_ROUTE)
		return refusal_explain(answer, error);
	return xprintf("%s\n  " TURN_PROBES_ON, message_string(answer, LBRCAP_A_TEXT));
}

static enum outcome run_trial(struct check *check, struct trial trial)
{
	struct nl_msg *request = socket_request(&check->sock, LBRCAP_CMD_SELFTEST);
	struct lbrcap_selftest result;
	struct message answer;
	int error;

	nla_put_u32(request, LBRCAP_A_ROUTE, trial.trigger);
	nla_put_u32(request, LBRCAP_A_AT, trial.at);
	nla_put_u32(request, LBRCAP_A_BRANCH, trial.branch_filter);
	error = socket_call(&check->sock, request, &answer);
	if (error) {
		trial.reason = message_u32(&answer, LBRCAP_A_REASON);
		trial.refusal = explain(&answer, error);
	}
	message_copy(&answer, LBRCAP_A_LBR, 0, &check->lbr, sizeof(check->lbr));
	message_copy(&answer, LBRCAP_A_SNAPSHOT, 0, &trial.snapshot, sizeof(trial.snapshot));
	while (message_copy(&answer, LBRCAP_A_SELFTESTS, trial.results.len, &result,
			    sizeof(result)))
		*vector_add(&trial.results) = result;

	if (trial.reason == LBRCAP_REASON_LBR_BUSY && trial.branch_filter == FILTER_COND &&
	    !check->held_filter) {
		check->perf_holds_any = true;
		free(trial.refusal);
	} else if (trial.reason == LBRCAP_REASON_BAD_FILTER) {
		free(trial.refusal); /* of a second try, where there is only "any" */
	} else if (error && concerns_every_trigger(trial.reason)) {
		check->refused = trial;
	} else {
		*vector_add(&check->trials) = trial;
	}
	return worst_outcome(&trial);
}

/* The module knows its own path only as these two branch filters show it. */
static bool can_test_under(u32 branch)
{
	return (branch & ~BRANCH_USER) == FILTER_ANY || (branch & ~BRANCH_USER) == FILTER_COND;
}

void run_trials(struct check *check)
{
	static const struct trial plan[] = {
		{ LBRCAP_AT_ENTRY, LBRCAP_ROUTE_FTRACE },
		{ LBRCAP_AT_ENTRY, LBRCAP_ROUTE_KPROBE },
		{ LBRCAP_AT_ENTRY, LBRCAP_ROUTE_BREAKPOINT },
		{ LBRCAP_AT_OFFSET, LBRCAP_ROUTE_KPROBE },
		{ LBRCAP_AT_OFFSET, LBRCAP_ROUTE_BREAKPOINT },
		{ LBRCAP_AT_RETURN, LBRCAP_ROUTE_KPROBE },
		{ LBRCAP_AT_RETURN, LBRCAP_ROUTE_BREAKPOINT },
	};

	if (check->held_filter && !can_test_under(check->held_filter))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(plan) && !check->refused.refusal; i++) {
		struct trial trial = plan[i];

		trial.branch_filter = check->held_filter ? check->held_filter : FILTER_ANY;
		if (run_trial(check, trial) == OUTCOME_EXHAUSTED && !check->held_filter) {
			trial.branch_filter = FILTER_COND;
			run_trial(check, trial);
		}
	}
}

static const char *trouble_of(const struct trial *trial)
{
	return trial->refusal ? trial->refusal : outcomes[worst_outcome(trial)].message;
}

/* Only kprobes reach everywhere, so another trigger may be missing or silent, but never wrong. */
static enum status status_of(const struct trial *trial)
{
	if (!trouble_of(trial))
		return STATUS_OK;
	if (trial->trigger == LBRCAP_ROUTE_KPROBE || worst_outcome(trial) > OUTCOME_NO_HIT)
		return STATUS_FAILED;
	return STATUS_WARNING;
}

static bool repeats_earlier(const struct check *check, const struct trial *trial)
{
	for (const struct trial *other = check->trials.at; other < trial; other++)
		if (other->trigger == trial->trigger && trouble_of(other) &&
		    strcmp(trouble_of(other), trouble_of(trial)) == 0)
			return true;
	return false;
}

/* Where one of the findings above has failed for the same reason, it isn't given twice. */
static void explain_refusal(struct check *check)
{
	enum lbrcap_reason reason = check->refused.reason;

	if (reason == LBRCAP_REASON_NO_LBR || reason == LBRCAP_REASON_UNKNOWN_LBR ||
	    reason == LBRCAP_REASON_LBR_BUSY)
		finding(check, "selftest", STATUS_UNKNOWN, "not run: it needs the LBR");
	else
		finding(check, "selftest", STATUS_FAILED, "refused: %s", check->refused.refusal);
}

enum right_on {
	RIGHT_ON_NO_CPU,
	RIGHT_ON_SOME_CPUS, /* and exhausted on the rest */
	RIGHT_ON_EVERY_CPU,
};

static enum right_on best_at(const struct check *check, enum lbrcap_at at)
{
	enum right_on best = RIGHT_ON_NO_CPU;

	for (const struct trial *trial = check->trials.at;
	     trial < check->trials.at + check->trials.len; trial++) {
		if (trial->at != at || !trial->results.len || trouble_of(trial))
			continue;
		if (worst_outcome(trial) == OUTCOME_RIGHT)
			return RIGHT_ON_EVERY_CPU;
		vector_for_each(result, &trial->results)
			if (outcome_of(result) == OUTCOME_RIGHT)
				best = RIGHT_ON_SOME_CPUS;
	}
	return best;
}

static void sum_up(struct check *check)
{
	enum right_on worst = RIGHT_ON_EVERY_CPU;

	for (enum lbrcap_at at = 0; at <= LBRCAP_AT_RETURN; at++)
		worst = MIN(worst, best_at(check, at));
	if (worst == RIGHT_ON_EVERY_CPU)
		finding(check, "selftest", STATUS_OK,
			"right on every CPU, at an entry, an offset and a return");
	else if (worst == RIGHT_ON_SOME_CPUS)
		finding(check, "selftest", STATUS_WARNING,
			"right where a history is left; at some kind of site, only some hits will have one\n"
			"  a kernel with lockdep uses more entries for each lock that is held");
	else if ((check->held_filter || check->perf_holds_any) &&
		 best_at(check, LBRCAP_AT_ENTRY) != RIGHT_ON_NO_CPU)
		finding(check, "selftest", STATUS_WARNING,
			"right where a history is left; \"cond\" can't be tried while another user has set \"any\"\n"
			"  try again when the LBR's other users have ended");
	else
		finding(check, "selftest", STATUS_FAILED,
			"at some kind of site, every route uses up the whole LBR\n"
			"  end other tracers and lbrcap's other users, and try again");
}

bool judge_trials(struct check *check)
{
	enum status worst = STATUS_OK;

	vector_for_each(trial, &check->trials) {
		worst = MAX(worst, status_of(trial));
		if (!trouble_of(trial) || repeats_earlier(check, trial))
			continue;
		json_string(&check->fields, "attach", trigger_name(trial->trigger));
		finding(check, "selftest", status_of(trial), "by %s: %s",
			trigger_name(trial->trigger), trouble_of(trial));
	}
	if (check->refused.refusal)
		explain_refusal(check);
	else if (!check->is_connected)
		finding(check, "selftest", STATUS_UNKNOWN,
			"not run: it needs the module, and root");
	else if (!check->trials.len)
		finding(check, "selftest", STATUS_UNKNOWN,
			"not run: it needs --branch any or cond, and lbrcap has set another filter\n"
			"  try again when its other users have ended");
	else if (worst != STATUS_FAILED)
		sum_up(check);
	return check->trials.len && !check->refused.refusal;
}

static const char *filter_name(const struct trial *trial)
{
	return trial->branch_filter & BRANCH_ANY ? "any" : "cond";
}

void json_begin_trial(struct buf *buf, const char *type, const struct trial *trial)
{
	json_begin_line(buf, type);
	json_string(buf, "at", at_names[trial->at]);
	json_string(buf, "attach", trigger_name(trial->trigger));
	json_string(buf, "branch", filter_name(trial));
	if (trial->snapshot.cycles)
		json_unsigned(buf, "cycles", trial->snapshot.cycles);
}

static void json_trial(struct buf *buf, const struct trial *trial)
{
	json_begin_trial(buf, "selftest", trial);
	json_open(buf, "cpus", '[');
	vector_for_each(result, &trial->results) {
		json_open(buf, NULL, '{');
		json_unsigned(buf, "cpu", result->cpu);
		json_string(buf, "result", result_name(result));
		json_unsigned(buf, "wasted", result->wasted);
		json_unsigned(buf, "kept", result->kept);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
	json_end_line(buf);
}

static bool are_alike(const struct lbrcap_selftest *a, const struct lbrcap_selftest *b)
{
	return a->wasted == b->wasted && a->kept == b->kept &&
	       strcmp(result_name(a), result_name(b)) == 0;
}

/* Adds the CPUs with a result like @model, as in "0,4-7". */
static void text_cpus(struct buf *buf, const struct trial *trial,
		      const struct lbrcap_selftest *model)
{
	const struct lbrcap_selftest *end = trial->results.at + trial->results.len, *last;

	for (const struct lbrcap_selftest *first = model; first < end; first = last + 1) {
		last = first;
		if (!are_alike(first, model))
			continue;
		while (last + 1 < end && last[1].cpu == last->cpu + 1 && are_alike(last + 1, model))
			last++;
		buf_printf(buf, "%s%u", first == model ? "" : ",", first->cpu);
		if (last != first)
			buf_printf(buf, "-%u", last->cpu);
	}
}

/* A row for each different result. */
static void text_trial(struct buf *buf, const struct trial *trial)
{
	vector_for_each(result, &trial->results) {
		const struct lbrcap_selftest *first = trial->results.at;

		while (!are_alike(first, result))
			first++;
		if (first != result)
			continue;
		buf_printf(buf, "  %-6s  %-10s  %-6s  %-9s  %6u  %4u  ", at_names[trial->at],
			   trigger_name(trial->trigger), filter_name(trial), result_name(result),
			   result->wasted, result->kept);
		text_cpus(buf, trial, result);
		buf_char(buf, '\n');
	}
}

void print_trials(struct check *check)
{
	struct buf *buf = &check->output.buf;
	bool has_table = check->trials.len && !check->is_json;

	if (has_table)
		buf_str(buf, "\n  at      attach      branch  result     wasted  kept  CPUs\n");
	vector_for_each(trial, &check->trials)
		if (!trial->refusal)
			(has_table ? text_trial : json_trial)(buf, trial);
	if (has_table)
		buf_char(buf, '\n');
}
