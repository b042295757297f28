// SPDX-License-Identifier: GPL-2.0
/* What the reader learns from machine code: exits, thunks, instructions and results. */
#include "analysis/decide_value.h"
#include "analysis/walk.h"
#include "model/names.h"
#include "samples.h"
#include "sites/clones.h"
#include "sites/exits.h"
#include "test.h"

TEST(the_exits_include_thunks_and_the_cold_part)
{
	struct lbrcap_site site = { sample_address("three_exits") };
	struct pipeline pipeline;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f");
	CHECK(!exits_find(&pipeline.kernel, &site));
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
	struct pipeline pipeline;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct lbrcap_site site = { sample_address(cases[i][0]) };

		CHECK_HAS(exits_find(&pipeline.kernel, &site), cases[i][1]);
		CHECK_EQUAL(site.nr_exits, 0);
	}
}

TEST(a_retpoline_is_one_call_and_a_return_thunk_one_return)
{
	struct pipeline pipeline;

	sample_pipeline(&pipeline, "--func f --verbose");
	fake_site(&pipeline, sample_address("after_call"), "f", AT_OFFSET);
	fake_begin(&pipeline);
	sample_hit(&pipeline,
		   "thunked_call>__x86_indirect_thunk_rax thunk_call>thunk_land thunk_ret>helper "
		   "helper_ret>__x86_return_thunk __x86_return_thunk>after_call",
		   0);
	fake_end(&pipeline, 1);
	CHECK_HAS(printed(), "  call  caller+0x2 -> helper+0x0     6 cyc\n"
			     "  ret   helper+0x0 -> caller+0x7     9 cyc\n"
			     "  =>    caller+0x7\n");
}

TEST(text_folds_calls_that_have_returned_and_loops)
{
	struct pipeline pipeline;

	sample_pipeline(&pipeline, "--func f");
	fake_site(&pipeline, sample_address("after_call"), "f", AT_OFFSET);
	fake_begin(&pipeline);
	sample_hit(&pipeline, "the_call>helper helper_ret>thunked_call thunked_call>helper", 0);
	sample_hit(&pipeline, "exit2>exit1 exit2>exit1 exit2>exit1 exit2>exit1 exit2>exit3", 0);
	fake_end(&pipeline, 2);
	CHECK_HAS(printed(), "  call  caller+0x0    helper() and back, 2 branches\n"
			     "  call  caller+0x2 -> helper+0x0     3 cyc\n"
			     "  =>    caller+0x7\n\n"
			     "f  sample  pid 0  cpu 0  time 0.000000\n"
			     "  loop  three_exits+0xc    4 rounds, 4 branches\n");
}

TEST(instructions_are_shown_only_where_the_code_leads_there)
{
	struct pipeline pipeline;
	const char *text;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f --insn");
	fake_site(&pipeline, sample_address("inner"), "inner", AT_RETURN);
	fake_begin(&pipeline);
	sample_hit(&pipeline, "the_call>outer outer_check>inner inner_check>inner_fail", -12);
	fake_end(&pipeline, 1);
	text = printed();
	CHECK_HAS(text, "outer+0x0     1 cyc\n          (instructions unknown)\n");
	CHECK_HAS(text, "+0x0     testl %edi, %edi\n          +0x2     je inner+0x7\n");
	CHECK_HAS(text, "+0xc     retq\n  =>    inner returns -12 (ENOMEM)\n");
}

TEST(instructions_are_not_shown_where_the_filter_hides_conditional_branches)
{
	struct pipeline pipeline;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f --insn");
	pipeline.trace.branch_filter =
		BRANCH_ANY_CALL | BRANCH_ANY_RET; /* as a recording can have it */
	fake_site(&pipeline, sample_address("outer"), "outer", AT_RETURN);
	fake_begin(&pipeline);
	sample_hit(&pipeline, "outer_call>inner inner_ret>outer_back", -12);
	fake_end(&pipeline, 1);
	CHECK(!strstr(printed(), "testl"));
}

TEST(a_clone_lacks_its_result_if_no_caller_looks_at_it)
{
	static const struct {
		const char *function;
		bool lacks;
	} cases[] = {
		{ "dropped.isra.0", true },    { "tested.isra.0", false },
		{ "handed_on.part.0", false }, { "uncalled.isra.0", false },
		{ "helper", false },
	};
	struct pipeline pipeline;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_EQUAL(clone_lacks_result(&pipeline.kernel, NULL,
					       symtab_find(&pipeline.kernel.symtab,
							   sample_address(cases[i].function))),
			    cases[i].lacks);
}

TEST(a_history_may_be_of_any_length)
{
	const size_t turns = 2000;
	AUTO_FREE struct path path = { { 0 } };
	struct decision decision;
	struct pipeline pipeline;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f");
	for (size_t i = 0; i <= turns; i++) {
		struct step *step = vector_add(&path);

		step->from = locations_get(&pipeline.locs,
					   sample_address(i ? "cleans_again" : "the_call"));
		step->to = locations_get(&pipeline.locs,
					 sample_address(i ? "cleans_loop" : "cleans_up"));
	}
	decision = decide(&pipeline.locs, &pipeline.trace,
			  fake_site(&pipeline, sample_address("cleans_up"), "f", AT_RETURN), 22,
			  &path);
	CHECK_EQUAL(decision.check.outcome, NOT_TAKEN);
	CHECK_EQUAL(decision.check.at->addr, sample_address("cleans_check"));
}

TEST(a_gap_is_a_result_of_the_walk)
{
	static const char *const ends[][2] = { { "inner_check", "inner_fail" },
					       { "inner_fail", "interrupt" },
					       { "interrupt_ret", "inner_fail" } };
	AUTO_FREE struct path path = { { 0 } };
	AUTO_FREE struct walk walk = { 0 };
	struct pipeline pipeline;

	needs_disassembler();
	sample_pipeline(&pipeline, "--func f");
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		*vector_add(&path) =
			(struct step){ locations_get(&pipeline.locs, sample_address(ends[i][0])),
				       locations_get(&pipeline.locs, sample_address(ends[i][1])) };
	walk_path(&walk, &pipeline.kernel, BRANCH_ANY,
		  fake_site(&pipeline, sample_address("inner"), "f", AT_RETURN), &path);
	CHECK_EQUAL(walk.at[0].insn->addr, sample_address("inner_check"));
	CHECK(!walk.at[1].insn && walk.at[1].step == 1);
	walk_cut_at_last_gap(&walk);
	CHECK_EQUAL(walk.at[0].insn->addr, sample_address("inner_fail"));
	CHECK_EQUAL(vector_last(&walk).insn->branch.flow, FLOW_RETURN);
}
