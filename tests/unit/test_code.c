// SPDX-License-Identifier: GPL-2.0
/* What the reader learns from machine code: exits, thunks and deciding branches. */
#include "exits.h"
#include "samples.h"
#include "summary.h"
#include "test.h"

TEST(the_exits_include_thunks_and_the_cold_part)
{
	struct lbrcap_site site = { sample_address("three_exits") };
	struct report report;

	needs_disassembler();
	sample_report(&report, "--func f");
	CHECK(!exits_find(&report.kernel, &site));
	CHECK_EQUAL(site.nr_exits, 3);
	CHECK_EQUAL(site.exits[0], sample_address("exit1"));
	CHECK_EQUAL(site.exits[1], sample_address("exit2"));
	CHECK_EQUAL(site.exits[2], sample_address("exit3"));
}

TEST(any_other_way_out_leaves_no_exits)
{
	static const char *const cases[][2] = {
		{ "five_exits", "more than four" },
		{ "tail_call", "tail call" },
		{ "conditional_tail_call", "tail call" },
		{ "thunk_tail_call", "indirect jump" },
		{ "jump_table", "indirect jump" },
		{ "probed", "another tracer" },
		{ "probed_after_return", "another tracer" },
		{ "inline_retpoline", "calls into itself" },
		{ "runs_on", "runs on" },
		{ "never_returns", "never returns" },
	};
	struct report report;

	needs_disassembler();
	sample_report(&report, "--func f");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct lbrcap_site site = { sample_address(cases[i][0]) };

		CHECK_HAS(exits_find(&report.kernel, &site), cases[i][1]);
		CHECK_EQUAL(site.nr_exits, 0);
	}
}

TEST(a_retpoline_is_one_call_and_a_return_thunk_one_return)
{
	struct report report;

	sample_report(&report, "--func f");
	fake_site(&report, sample_address("after_call"), "f", AT_OFFSET);
	fake_begin(&report);
	sample_hit(&report,
		   "thunked_call>__x86_indirect_thunk_rax thunk_call>thunk_land thunk_ret>helper "
		   "helper_ret>__x86_return_thunk __x86_return_thunk>after_call",
		   0);
	fake_end(&report, 1);
	CHECK_HAS(printed(), "  call  caller+0x2 -> helper+0x0     6 cyc\n"
			     "  ret   helper+0x0 -> caller+0x7     9 cyc\n"
			     "  =>    caller+0x7\n");
}

static void begin_summary(struct report *report, const char *words, const char *function)
{
	sample_report(report, words);
	fake_site(report, sample_address(function), function, AT_RETURN);
	fake_begin(report);
}

static const struct group *failures(struct report *report)
{
	summary_finish(report->summary);
	for (size_t i = 0; i < report->summary->groups.len; i++)
		if (report->summary->groups.at[i]->error)
			return report->summary->groups.at[i];
	test_fail(__FILE__, __LINE__, "no failure");
}

static void check_decision(struct report *report, const char *label, enum outcome outcome)
{
	const struct group *group = failures(report);

	if (group->verdicts.len != 1)
		test_fail(__FILE__, __LINE__, "%zu decisions, not %s", group->verdicts.len, label);
	CHECK_EQUAL(group->verdicts.at[0].tally->decision.at->addr, sample_address(label));
	CHECK_EQUAL(group->verdicts.at[0].tally->decision.outcome, outcome);
}

TEST(one_failing_history_shows_its_check)
{
	static const struct {
		const char *function, *branches;
		s64 result;
		const char *check;
		enum outcome outcome;
	} cases[] = {
		{ "preloaded", "the_call>preloaded pre_check>pre_out pre_cleanup>pre_done", -1,
		  "pre_check", TAKEN },
		{ "preloaded", "the_call>preloaded pre_call>helper helper_ret>pre_back", -22,
		  "pre_check2", NOT_TAKEN },
		{ "outer",
		  "outer_call>inner inner_check>inner_fail inner_ret>outer_back outer_check>outer_fail",
		  -12, "inner_check", TAKEN },
		{ "outer", "inner_check>inner_fail inner_ret>outer_back outer_check>outer_fail",
		  -12, "inner_check", TAKEN },
		{ "two_errors", "two_check>two_fail two_choice>two_enoent", -2, "two_check",
		  TAKEN },
		{ "two_errors", "two_choice>two_enoent", -2, "two_choice", TAKEN },
		{ "two_errors", "two_fail>two_enoent", -2, "two_choice",
		  TAKEN }, /* fused, on AMD */
		{ "computed", "the_call>computed", -17, "computed_check", NOT_TAKEN },
		{ "masked", "the_call>masked", -14, "masked_choice", SELECTED },
		{ "moved", "the_call>moved", -22, "moved_choice", SELECTED },
	};

	needs_disassembler();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct report report;

		begin_summary(&report, "--func f --summary", cases[i].function);
		sample_hit(&report, cases[i].branches, cases[i].result);
		check_decision(&report, cases[i].check, cases[i].outcome);
	}
}

TEST(conditional_branches_alone_show_the_check)
{
	struct report report;

	needs_disassembler();
	begin_summary(&report, "--func f --summary --branch cond", "preloaded");
	sample_hit(&report, "inner_check>inner_fail pre_check>pre_out inner_check>inner_fail", -1);
	CHECK_EQUAL(failures(&report)->undecided, 1); /* the load is older than the history */

	begin_summary(&report, "--func f --summary --branch cond", "two_errors");
	sample_hit(&report, "inner_check>inner_fail two_check>two_fail", -22);
	check_decision(&report, "two_check", TAKEN);
}

TEST(a_check_beyond_the_history_isnt_guessed)
{
	struct report report;

	begin_summary(&report, "--func f --summary", "preloaded");
	sample_hit(&report, "pre_cleanup>pre_done", -1);
	sample_hit(&report, "pre_worked>pre_out pre_cleanup>pre_done", 0);
	CHECK_EQUAL(failures(&report)->undecided, 1);
	summary_text(report.summary, &report.output);
	CHECK_HAS(printed(), "too short to tell");
}

TEST(a_comparison_finds_where_failures_leave_the_successes)
{
	static const char passes[] = "the_call>loaded loaded_ret>__x86_return_thunk";
	static const char jumps[] =
		"the_call>loaded loaded_check>loaded_fail loaded_ret>__x86_return_thunk";
	struct report report;

	begin_summary(&report, "--func f --summary", "loaded");
	sample_hit(&report, passes, 0);
	sample_hit(&report, jumps, -5);
	sample_hit(&report, "the_call>loaded loaded_noise>loaded_second loaded_check>loaded_fail",
		   -5);
	check_decision(&report, "loaded_check", TAKEN);

	begin_summary(&report, "--func f --summary", "loaded");
	sample_hit(&report, jumps, 0);
	sample_hit(&report, passes, -5);
	check_decision(&report, "loaded_check", NOT_TAKEN);

	begin_summary(&report, "--func f --summary", "loaded");
	sample_hit(&report, jumps, 0);
	sample_hit(&report, jumps, -5);
	CHECK_EQUAL(failures(&report)->doubt, SAME_PATH);
}

TEST(instructions_are_shown_only_where_the_code_leads_there)
{
	struct report report;
	const char *text;

	needs_disassembler();
	sample_report(&report, "--func f --insn");
	fake_site(&report, sample_address("inner"), "inner", AT_RETURN);
	fake_begin(&report);
	sample_hit(&report, "the_call>outer outer_check>inner inner_check>inner_fail", -12);
	fake_end(&report, 1);
	text = printed();
	CHECK_HAS(text, "outer+0x0     1 cyc\n          (instructions unknown)\n");
	CHECK_HAS(text, "+0x0     testl %edi, %edi\n          +0x2     je inner+0x7\n");
	CHECK_HAS(text, "+0xc     retq\n  =>    inner returns -12 (ENOMEM)\n");
}
