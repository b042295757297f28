// SPDX-License-Identifier: GPL-2.0
/* What --summary prints about the functions of samples.S: checks, differences and paths. */
#include <fcntl.h>

#include "cmd/modes.h"
#include "samples.h"
#include "test.h"

#define JSON "--func f --summary --json"
#define COND JSON " --branch cond"

static struct pipeline pipeline;

static void begin(const char *words, const char *function)
{
	sample_pipeline(&pipeline, words);
	fake_site(&pipeline, sample_address(function), function, AT_RETURN);
	fake_begin(&pipeline);
}

static const char *end(void)
{
	printed();
	fake_end(&pipeline, pipeline.shown);
	return printed();
}

static const char *summary_of(const char *words, const char *function, const char *branches,
			      s64 result)
{
	begin(words, function);
	sample_hit(&pipeline, branches, result);
	return end();
}

/* @field is a list whose first item is to be at @label. */
static void check_choice(const char *text, const char *field, const char *label,
			 const char *outcome)
{
	char *start = xprintf("\"%s\":[{\"from\":\"0x%llx\"", field, sample_address(label));

	CHECK_HAS(text, start);
	CHECK(starts_with(strstr(strstr(text, start), "\"outcome\":\"") + strlen("\"outcome\":\""),
			  outcome));
	free(start);
}

static void check_undecided(const char *text, const char *obstacle)
{
	CHECK_HAS(text, "\"deciding\":[],");
	CHECK_HAS(text, obstacle);
}

TEST(one_failing_history_shows_its_check)
{
	static const struct {
		const char *function, *branches;
		s64 result;
		const char *check, *outcome;
	} cases[] = {
		{ "preloaded", "the_call>preloaded pre_check>pre_out pre_cleanup>pre_done", -1,
		  "pre_check", "taken" },
		{ "preloaded", "the_call>preloaded pre_call>helper helper_ret>pre_back", -22,
		  "pre_check2", "not_taken" },
		{ "adds", "the_call>adds adds_check>adds_out", -1, "adds_check", "taken" },
		{ "outer",
		  "outer_call>inner inner_check>inner_fail inner_ret>outer_back outer_check>outer_fail",
		  -12, "inner_check", "taken" },
		{ "outer", "inner_check>inner_fail inner_ret>outer_back outer_check>outer_fail",
		  -12, "inner_check", "taken" },
		{ "one_error", "one_check>one_fail one_noise>one_again", -2, "one_check", "taken" },
		{ "one_error", "one_check>one_fail one_fail>one_again", -2, "one_check",
		  "taken" }, /* fused, on AMD */
		{ "two_errors", "two_check>two_fail two_choice>two_enoent", -2, "two_check",
		  "taken" },
		{ "computed", "the_call>computed", -17, "computed_check", "not_taken" },
		{ "switches", "the_call>switches switches_noise>switches_again", -17,
		  "switches_check", "not_taken" },
		{ "masked", "the_call>masked", -14, "masked_check", "branchless" },
		{ "moved", "the_call>moved", -22, "moved_check", "branchless" },
		{ "wrapper", "wrapper_jump>one_error one_check>one_fail", -2, "one_check",
		  "taken" },
		{ "hands_over",
		  "inner_check>inner_fail inner_ret>hands_back hands_again>identity "
		  "identity_ret>hands_done",
		  -12, "inner_check", "taken" },
		{ "loads_early", "helper_ret>early_back early_check>early_out", -9, "early_check",
		  "taken" },
		{ "calls_over", "the_call>calls_over calls_over_check>calls_over_out", -9,
		  "calls_over_check", "taken" },
	};

	needs_disassembler();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_choice(
			summary_of(JSON, cases[i].function, cases[i].branches, cases[i].result),
			"deciding", cases[i].check, cases[i].outcome);
}

TEST(a_slot_that_a_pointer_can_reach_isnt_trusted)
{
	needs_disassembler();
	check_undecided(
		summary_of(JSON, "escapes", "the_call>escapes escapes_check>escapes_out", -22),
		"several_checks");
	check_undecided(summary_of(JSON, "escapes",
				   "the_call>escapes escapes_call>helper helper_ret>escapes_out",
				   -22),
			"not_constant");
	check_undecided(summary_of(JSON, "aliased", "the_call>aliased", -22), "not_constant");
}

TEST(rbp_is_a_frame_pointer_only_where_the_function_makes_it_one)
{
	needs_disassembler();
	check_undecided(summary_of(JSON, "two_structures", "the_call>two_structures", -22),
			"not_constant");
	check_choice(summary_of(JSON, "frame_pointer",
				"the_call>frame_pointer frame_call>helper helper_ret>frame_back",
				-22),
		     "deciding", "frame_check", "not_taken");
}

TEST(a_slot_stays_in_its_place_across_a_push)
{
	needs_disassembler();
	check_undecided(summary_of(JSON, "pushed_over", "the_call>pushed_over", -22),
			"not_constant");
	check_choice(summary_of(JSON, "pushed_past", "the_call>pushed_past", -22), "deciding",
		     "pushed_past_check", "not_taken");
}

TEST(the_check_is_the_same_at_every_alignment)
{
	needs_disassembler();
	for (int nops = 0; nops < 8; nops++) {
		char *function = xprintf("shifted%d", nops), *check = xprintf("%s_check", function);
		char *branches = xprintf("the_call>%s", function);

		check_choice(summary_of(JSON, function, branches, -22), "deciding", check,
			     "not_taken");
		free(function);
		free(check);
		free(branches);
	}
}

TEST(a_test_of_a_flag_gives_way_to_the_branch_that_set_it)
{
	needs_disassembler();
	check_choice(summary_of(JSON, "flagged",
				"the_call>flagged flag_check>flag_noise flag_branch>flag_fail", -1),
		     "deciding", "flag_check", "taken");
	check_undecided(
		summary_of(JSON, "flagged", "flag_cleanup>flag_test flag_branch>flag_fail", -1),
		"before_history");
}

TEST(a_test_of_a_helpers_answer_is_named_only_if_the_history_explains_that)
{
	static const char last[] =
		"allowed_jump>allowed_ret allowed_ret>asks_back asks_check>asks_fail";
	char *all = xprintf("allowed_check>allowed_no %s", last);

	needs_disassembler();
	check_choice(summary_of(JSON, "asks", all, -1), "deciding", "asks_check", "taken");
	check_undecided(summary_of(JSON, "asks", last, -1),
			"\"earlier_verdict\",\"count\":1,"
			"\"next\":\"lbrcap-read --func asks --why\","
			"\"next_probe\":\"lbrcap-read --func is_allowed --return --summary\"");
	check_undecided(
		summary_of(JSON, "replaces",
			   "replaces_call>inner inner_check>inner_fail inner_ret>replaces_back",
			   -22),
		"earlier_verdict");
	free(all);
}

TEST(a_fork_that_may_come_after_the_check_isnt_named)
{
	static const struct {
		const char *function, *branches;
		s64 result;
	} cases[] = {
		{ "recovers", "the_call>recovers recovers_test>recovers_out", -22 },
		{ "tests_twice",
		  "the_call>tests_twice twice_first>twice_again twice_second>twice_out", -3 },

		{ "preempts", "the_call>preempts preempts_cleanup>preempts_out", -22 },
		{ "queues", "the_call>queues", -22 },
		{ "reloads", "reloads_jump>reloads_start", -22 },
	};

	needs_disassembler();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_undecided(
			summary_of(JSON, cases[i].function, cases[i].branches, cases[i].result),
			"several_checks");
}

TEST(a_function_that_only_fails_has_no_check)
{
	needs_disassembler();
	CHECK_HAS(
		summary_of(
			"--func f --summary", "dispatches",
			"the_call>dispatches dispatch_call>unsupported unsupported_ret>dispatch_back",
			-95),
		"undecided: the error is returned without a check by unsupported\n");
}

TEST(nothing_before_an_interrupt_is_relied_on)
{
	needs_disassembler();
	check_undecided(
		summary_of(JSON, "inner",
			   "inner_check>inner_fail inner_fail>interrupt interrupt_ret>inner_fail",
			   -12),
		"before_history");
}

TEST(conditional_branches_alone_show_the_check)
{
	needs_disassembler();
	check_choice(summary_of(COND, "preloaded",
				"inner_check>inner_fail pre_check>pre_out inner_check>inner_fail",
				-1),
		     "deciding", "pre_check", "taken");
	check_choice(summary_of(COND, "wrapper", "inner_check>inner_fail one_check>one_fail", -2),
		     "deciding", "one_check", "taken");
	check_undecided(summary_of(COND, "forwards", "inner_check>inner_fail", -12),
			"\"in_callee\",\"count\":1,"
			"\"next\":\"lbrcap-read --func forwards --why\","
			"\"next_probe\":\"lbrcap-read --func inner --errno --summary\"");
}

/* The failing call may have taken no branch, and the entry be that of the call before it. */
TEST(conditional_branches_of_two_calls_arent_joined)
{
	needs_disassembler();
	begin(COND, "preloaded");
	pipeline.trace.sites.at[0].trigger = LBRCAP_ROUTE_BREAKPOINT;
	sample_hit(&pipeline, "pre_check>pre_out inner_check>inner_fail", -1);
	check_undecided(end(), "before_history");
}

TEST(a_check_beyond_the_history_isnt_guessed)
{
	const char *text;

	needs_disassembler();
	begin("--func f --summary", "preloaded");
	sample_hit(&pipeline, "pre_cleanup>pre_done", -1);
	sample_hit(&pipeline, "pre_worked>pre_out pre_cleanup>pre_done", 0);
	text = end();
	CHECK_HAS(text, "undecided: the histories are too short to tell\n");
	CHECK_HAS(text, "or: lbrcap-read --func preloaded --errno --summary --branch cond\n");
	check_undecided(summary_of(JSON, "two_errors", "two_choice>two_enoent", -2),
			"before_history");
	check_undecided(
		summary_of(JSON, "outer", "inner_ret>outer_back outer_check>outer_fail", -12),
		"lbrcap-read --func inner --errno --summary");
}

TEST(the_callees_that_the_error_may_have_come_out_of_are_to_be_probed_next)
{
	needs_disassembler();
	check_undecided(summary_of(JSON, "two_callees", "helper_ret>two_callees_back", -2),
			"lbrcap-read --func one_error --func inner --errno --summary");
}

TEST(a_recording_names_the_callee_to_probe_next)
{
	needs_disassembler();
	begin(COND " --write recording", "forwards");
	sample_hit(&pipeline, "one_check>one_fail", -12);
	end();
	CHECK_EQUAL(
		read_fd(fake_options("--read recording --summary"), open("recording", O_RDONLY)),
		0);
	CHECK_HAS(printed(), "or: lbrcap-read --func inner --errno --summary\n");
}

static const char passes[] = "the_call>loaded loaded_ret>__x86_return_thunk";
static const char jumps[] =
	"the_call>loaded loaded_check>loaded_fail loaded_ret>__x86_return_thunk";

static const char *compared(const char *words, const char *success, const char *failure)
{
	begin(words, "loaded");
	sample_hit(&pipeline, success, 0);
	sample_hit(&pipeline, failure, -5);
	return end();
}

TEST(a_difference_from_the_successes_is_never_a_check)
{
	const char *text = compared(JSON, passes, jumps);

	check_undecided(text, "\"undecided\":1,");
	check_choice(text, "differences", "loaded_check", "taken");
	check_choice(compared(JSON, jumps, passes), "differences", "loaded_check", "not_taken");

	text = compared("--func f --summary", passes, jumps);
	CHECK_HAS(text, "a difference from the successes, not a cause (1 hit): loaded+0x5 ->");
	CHECK(!strstr(text, "DECIDES"));
	CHECK(!strstr(compared("--func f --format dot", passes, jumps), "decides"));
}

TEST(successes_take_the_same_way_only_if_one_takes_all_of_it)
{
	CHECK_HAS(compared(JSON, jumps, jumps), "\"undecided_because\":\"same_path\"");

	begin(JSON, "both");
	sample_hit(&pipeline, "the_call>both both_a>both_second", 0);
	sample_hit(&pipeline, "the_call>both both_b>both_end", 0);
	sample_hit(&pipeline, "the_call>both both_a>both_second both_b>both_end", -5);
	CHECK_HAS(end(), "\"undecided_because\":\"too_short\"");
}

static void add_hit(struct lbrcap_hit head, u64 from, u64 to)
{
	struct buf record = { 0 };

	fake_record(&record, head, &(struct lbrcap_branch){ from, to });
	CHECK(fake_hits(&pipeline, record.data, record.len));
	buf_free(&record);
}

TEST(nothing_is_said_of_the_way_of_a_hit_with_no_history)
{
	const char *text;

	begin(JSON, "loaded");
	sample_hit(&pipeline, jumps, 0);
	sample_hit(&pipeline, jumps, -5);
	add_hit((struct lbrcap_hit){ .retval = -5 }, 0, 0);
	CHECK_HAS(end(), "\"undecided\":2,\"undecided_because\":\"too_short\"");

	begin("--func f --summary --no-lbr", "loaded");
	pipeline.trace.lbr.kind = 0;
	add_hit((struct lbrcap_hit){ .retval = 0 }, 0, 0);
	add_hit((struct lbrcap_hit){ .retval = -5 }, 0, 0);
	text = end();
	CHECK_HAS(text, "no history");
	CHECK_HAS(text, "or: lbrcap-read --func loaded --errno --no-lbr --args --stack\n");
}

TEST(the_rarest_paths_make_room_whatever_their_rank_at_their_site)
{
	sample_pipeline(&pipeline, JSON);
	for (int site = 0; site < 300; site++)
		fake_site(&pipeline, FAKE_TEXT, "f", AT_ENTRY);
	fake_begin(&pipeline);
	for (u64 hit = 0; hit < 4 * 50; hit++)
		add_hit((struct lbrcap_hit){ .nr_branches = 1 }, FAKE_TEXT + hit % 4, FAKE_TEXT);
	for (u64 hit = 0; hit < 4 * 299; hit++)
		add_hit((struct lbrcap_hit){ .site = 1 + hit / 4, .nr_branches = 1 },
			FAKE_TEXT + hit % 4, FAKE_TEXT);
	CHECK_HAS(end(), "\"count\":200,\"paths\":4,\"without_history\":0,\"on_rare_paths\":0");
}

TEST(two_programs_at_one_address_keep_their_own_names)
{
	static const char *const names[] = { "first+0x1", "second+0x1", "first+0x1" };
	const char *text;

	begin(JSON, "loaded");
	for (u32 i = 0; i < ARRAY_SIZE(names); i++) {
		locations_learn(&pipeline.locs, 0x400010, 1 + i, names[i], "a.out",
				&(struct srcline){ 0 });
		add_hit((struct lbrcap_hit){ .pid = 1 + i, .nr_branches = 1 }, 0x400010,
			sample_address("loaded"));
	}
	text = end();
	CHECK_HAS(text, "\"count\":3,\"paths\":2,");
	CHECK_HAS(text, "second+0x1");
}

/* The node with this label, up to the end of its line. */
static bool is_red(const char *graph, const char *label)
{
	const char *node = strstr(graph, label), *red = node ? strstr(node, "#c62828") : NULL;

	CHECK(node);
	return red && red < strchr(node, '\n');
}

TEST(code_that_an_undrawn_success_ran_isnt_red)
{
	const char *graph;

	begin("--func f --format dot", "both");
	for (int i = 0; i < 20; i++)
		sample_hit(&pipeline, "the_call>both", 0);
	sample_hit(&pipeline, "the_call>both both_a>both_second", 0);
	sample_hit(&pipeline, "the_call>both both_a>both_second both_b>both_end", -5);
	graph = end();
	CHECK(!is_red(graph, "\"both+0x0\\n"));
	CHECK(is_red(graph, "\"both+0x3 .. +0x4\\n"));
}
