// SPDX-License-Identifier: GPL-2.0
/* From the module's messages to hits, totals and summaries. */
#include <errno.h>

#include "analysis/summary.h"
#include "cmd/refusal.h"
#include "cmd/session.h"
#include "fake.h"
#include "test.h"

TEST(a_result_is_read_by_its_type)
{
	static const struct {
		u64 size, raw;
		s64 value;
		unsigned int error;
	} cases[] = {
		{ RESULT_UNKNOWN, 0xffffffea, -22, 22 },
		{ RESULT_UNKNOWN, -22ULL, -22, 22 },
		{ RESULT_UNKNOWN, 0xfffff001, -4095, 4095 },
		{ RESULT_UNKNOWN, 0xfffff000, 0xfffff000, 0 },
		{ RESULT_UNKNOWN, 0x1ffffffea, 0x1ffffffea, 0 },
		{ 4, 0x12345678ffffffea, -22, 22 },
		{ 4, 0x80000000, -0x80000000LL, 0 },
		{ 8, 0xffffffea, 0xffffffea, 0 },
		{ 1, 0xffffff01, 1, 0 },
		{ RESULT_VOID, -22ULL, 0, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct site site = { .at = AT_RETURN, .result = cases[i].size };
		struct hit hit = { .head.retval = cases[i].raw, .site = &site };

		CHECK_EQUAL(hit_result(&hit).value, cases[i].value);
		CHECK_EQUAL(hit_result(&hit).error, cases[i].error);
	}
}

static bool take(struct pipeline *pipeline, enum lbrcap_cmd cmd, enum lbrcap_attr type,
		 const void *data, size_t size)
{
	struct buf buf = { 0 };
	struct message message;
	bool ok;

	fake_message(&buf, cmd, type, data, size);
	ok = message_parse(&message, buf.data, buf.len) && session_take(pipeline, &message);
	buf_free(&buf);
	return ok;
}

static void begin(struct pipeline *pipeline, const char *words)
{
	fake_pipeline(pipeline, words);
	symtab_insert(&pipeline->kernel.symtab, FAKE_TEXT, 0x100, "f", CORE_IMAGE);
	fake_site(pipeline, FAKE_TEXT, "f", AT_RETURN);
	fake_begin(pipeline);
}

TEST(json_is_as_promised_and_the_totals_add_up)
{
	struct lbrcap_branch branch = { 0x400000, FAKE_TEXT + 4, 7, 0, LBRCAP_BRANCH_MISPREDICTED };
	struct lbrcap_hit head = { .time_ns = 5,
				   .retval = 0xffffffea,
				   .cpu = 1,
				   .pid = 2,
				   .tid = 3,
				   .wasted = 4,
				   .flags = LBRCAP_HIT_CUT,
				   .nr_branches = 1 };
	struct lbrcap_totals totals = { 10, 3, 4, 2, 1, 9 };
	struct buf records = { 0 };
	struct pipeline pipeline;

	memset(head.comm, 'x', sizeof(head.comm));
	for (int i = 0; i < 3; i++)
		fake_record(&records, head, &branch);
	begin(&pipeline, "--func f --json --count 1");
	CHECK(take(&pipeline, LBRCAP_MSG_HITS, LBRCAP_A_HITS, records.data, records.len));
	CHECK(take(&pipeline, __LBRCAP_CMD_MAX, __LBRCAP_A_MAX, "later", 5));
	CHECK(take(&pipeline, LBRCAP_MSG_END, LBRCAP_A_TOTALS, &totals, sizeof(totals)));
	CHECK(pipeline_end(&pipeline));
	CHECK_HAS(
		printed(),
		"{\"type\":\"header\",\"schema\":1,\"kernel\":\"1.2.3-fake\",\"lbr\":\"intel-format-5\","
		"\"depth\":32,\"branch\":\"any\",\"boot_time_ns\":\"0\"}\n"
		"{\"type\":\"hit\",\"time_ns\":5,\"cpu\":1,\"pid\":2,\"tid\":3,\"comm\":\"xxxxxxxxxxxxxxxx\","
		"\"probe\":\"f\",\"at\":\"return\",\"attach\":\"kprobe\",\"ip\":\"0xffffffff81000000\","
		"\"retval_raw\":\"0xffffffea\",\"retval\":-22,\"errno\":\"EINVAL\",\"wasted\":4,"
		"\"flags\":[\"cut\"],\"branches\":[{\"from\":\"0x400000\",\"to\":\"0xffffffff81000004\","
		"\"to_sym\":\"f+0x4\",\"mispredicted\":true,\"cycles\":7}]}\n"
		"{\"type\":\"lost\",\"count\":1}\n"
		"{\"type\":\"totals\",\"hits\":10,\"delivered\":1,\"filtered\":6,\"throttled\":2,"
		"\"lost\":1,\"missed\":9,");
}

TEST(hits_that_were_sent_and_never_came_are_lost)
{
	struct lbrcap_totals totals = { .hits = 5, .delivered = 3, .filtered = 2 };
	struct buf record = { 0 };
	struct pipeline pipeline;

	fake_record(&record, (struct lbrcap_hit){ 0 }, NULL);
	begin(&pipeline, "--func f --json");
	CHECK(take(&pipeline, LBRCAP_MSG_HITS, LBRCAP_A_HITS, record.data, record.len));
	CHECK(take(&pipeline, LBRCAP_MSG_END, LBRCAP_A_TOTALS, &totals, sizeof(totals)));
	CHECK(pipeline_end(&pipeline));
	CHECK_HAS(printed(), "{\"type\":\"lost\",\"count\":2}\n{\"type\":\"totals\",\"hits\":5,"
			     "\"delivered\":1,\"filtered\":2,\"throttled\":0,\"lost\":2,");
}

TEST(what_the_hardware_lacks_is_left_out)
{
	struct lbrcap_branch branch = { FAKE_TEXT, FAKE_TEXT, 7, 0, ~0U };
	struct buf record = { 0 };
	struct pipeline pipeline;

	begin(&pipeline, "--func f --json");
	pipeline.trace.lbr.caps = 0;
	fake_record(&record, (struct lbrcap_hit){ .retval = 1ULL << 53, .nr_branches = 1 },
		    &branch);
	CHECK(fake_hits(&pipeline, record.data, record.len));
	fake_end(&pipeline, 1);
	CHECK_HAS(printed(),
		  "\"retval_raw\":\"0x20000000000000\",\"wasted\":0,\"flags\":[],\"branches\":["
		  "{\"from\":\"0xffffffff81000000\",\"to\":\"0xffffffff81000000\","
		  "\"from_sym\":\"f+0x0\",\"to_sym\":\"f+0x0\"}]}");
}

TEST(a_hit_may_have_more_branches_than_any_lbr)
{
	struct lbrcap_branch branches[200] = { [199] = { FAKE_TEXT + 1, FAKE_TEXT + 2 } };
	AUTO_FREE struct buf record = { 0 };
	struct pipeline pipeline;

	begin(&pipeline, "--func f");
	fake_record(&record, (struct lbrcap_hit){ .nr_branches = ARRAY_SIZE(branches) }, branches);
	CHECK(fake_hits(&pipeline, record.data, record.len));
	fake_end(&pipeline, 1);
	CHECK_HAS(printed(), "f+0x1 -> f+0x2");
}

TEST(malformed_messages_are_refused)
{
	static const struct lbrcap_hit heads[] = {
		{ .size = 0, .header_size = 64 },
		{ .size = 72, .header_size = 64 },
		{ .size = 64, .header_size = 8 },
		{ .size = 64, .header_size = 64, .site = 1 },
		{ .size = 64, .header_size = 64, .nr_branches = 1 },
		{ .size = 64, .header_size = 64, .nr_stack = 1 },
	};
	struct lbrcap_hit good = { .size = 64, .header_size = 64 };
	struct pipeline pipeline;
	u32 index = 1;

	begin(&pipeline, "--func f");
	CHECK(take(&pipeline, LBRCAP_MSG_HITS, LBRCAP_A_HITS, &good, sizeof(good)));
	for (size_t i = 0; i < ARRAY_SIZE(heads); i++)
		CHECK(!take(&pipeline, LBRCAP_MSG_HITS, LBRCAP_A_HITS, &heads[i], sizeof(good)));
	CHECK(!take(&pipeline, LBRCAP_MSG_HITS, LBRCAP_A_LOSSES,
		    &(struct lbrcap_loss){ .offset = 8 }, sizeof(struct lbrcap_loss)));
	CHECK(!take(&pipeline, LBRCAP_MSG_END, LBRCAP_A_TOTALS, &index, sizeof(index)));
	CHECK(!take(&pipeline, LBRCAP_MSG_DETACHED, LBRCAP_A_INDEX, &index, sizeof(index)));
	CHECK(!take(&pipeline, LBRCAP_MSG_DETACHED, LBRCAP_A_TEXT, "no end", 6));
}

TEST(every_refusal_has_a_next_step)
{
	for (u32 reason = 1; reason <= __LBRCAP_REASON_MAX; reason++) {
		struct message message;
		struct buf buf = { 0 };
		const char *text;

		fake_message(&buf, LBRCAP_MSG_REFUSED, LBRCAP_A_REASON, &reason, sizeof(reason));
		CHECK(message_parse(&message, buf.data, buf.len));
		text = refusal_explain(&message, EINVAL);
		CHECK(strstr(text, "\n  ") && !strstr(text, "(null)"));
		if (reason == LBRCAP_REASON_VERSION || reason == __LBRCAP_REASON_MAX)
			CHECK_HAS(text, "don't match");
	}
}

TEST(a_summary_stays_bounded_and_keeps_the_common_and_the_failing_paths)
{
	const struct group *successes, *failures;
	struct buf record = { 0 };
	struct pipeline pipeline;
	u64 counted;

	begin(&pipeline, "--func f --summary");
	for (u64 i = 0; i < 30000; i++, record.len = 0) {
		bool is_common = i % 3 == 0;
		struct lbrcap_branch branches[] = {
			{ FAKE_TEXT + 1, FAKE_TEXT + 2, i % 15 ? 10 : 900, 0,
			  i % 12 ? 0 : LBRCAP_BRANCH_MISPREDICTED },
			{ FAKE_TEXT + (is_common ? 0 : i), FAKE_TEXT + 1, 5000 },
		};

		fake_record(&record,
			    (struct lbrcap_hit){ .retval = i == 1 ? -1 : 0, .nr_branches = 2 },
			    branches);
		CHECK(fake_hits(&pipeline, record.data, record.len));
		if (locations_are_many(&pipeline.locs))
			pipeline_event(&pipeline, &(struct event){ EVENT_FORGET });
		CHECK(pipeline.summary.paths_by_key.len <= 1024 && pipeline.locs.cache.len < 20000);
	}
	summary_ops.end(&pipeline.summary);
	successes = pipeline.summary.groups.at[0];
	failures = pipeline.summary.groups.at[1];
	CHECK(failures->error == 1 && failures->paths.len == 1);
	CHECK_EQUAL(successes->paths.at[0]->count, 10000);
	CHECK_EQUAL(stats_median_cycles(successes->paths.at[0], 2), 10);
	CHECK(stats_mispredict_rate(successes->paths.at[0], 1) == 0.25);
	counted = successes->on_rare_paths;
	for (size_t i = 0; i < successes->paths.len; i++)
		counted += successes->paths.at[i]->count;
	CHECK_EQUAL(counted, 29999);
}
