// SPDX-License-Identifier: GPL-2.0
/* Recordings: the round trip, and files that are cut short, damaged, foreign or newer. */
#include <fcntl.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/io.h"
#include "cmd/modes.h"
#include "recording/format.h"
#include "samples.h"
#include "test.h"

static u64 random_address(void)
{
	static const u64 bases[] = { FAKE_TEXT, FAKE_TEXT, FAKE_TEXT + 0x100000, 0x400000 };

	if (!random_below(50))
		return HIDDEN_ADDRESS;
	return bases[random_below(ARRAY_SIZE(bases))] + random_below(0x140);
}

static void random_hit(struct pipeline *pipeline, size_t depth)
{
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH];
	struct buf record = { 0 };
	struct lbrcap_hit head;

	for (size_t i = 0; i < sizeof(head); i++)
		((u8 *)&head)[i] = random_u64();
	head.site %= pipeline->trace.sites.len;
	head.flags &= ~LBRCAP_HIT_DETAILED;
	head.ip = random_address();
	head.pid %= 3;
	head.retval = random_below(2) ? -random_below(3) : head.retval;
	head.nr_branches %= depth + 1;
	head.nr_args = head.nr_args % 2 * LBRCAP_NR_ARGS;
	head.nr_stack %= 4;
	for (size_t i = 0; i < head.nr_branches; i++)
		branches[i] = (struct lbrcap_branch){ random_address(), random_address(),
						      random_u64(), 0, random_u64() };
	fake_record(&record, head, branches);
	CHECK(fake_hits(pipeline, record.data, record.len));
	buf_free(&record);
}

/* Writes "recording", and what a live trace would print to "live". */
static void record(const char *options, size_t hits, size_t depth)
{
	char *words = xprintf("--func f --write recording --output live %s", options);
	struct pipeline pipeline;

	unlink("recording");
	sample_pipeline(&pipeline, words);
	pipeline.trace.lbr.caps = random_below(16);
	fake_site(&pipeline, sample_address("preloaded"), "preloaded", AT_RETURN);
	fake_site(&pipeline, sample_address("pre_out"), "a.c:1", AT_OFFSET);
	if (depth > 8) {
		struct site *event = fake_site(&pipeline, 0, "a:b", AT_TRACEPOINT);

		*vector_add(&event->params) =
			(struct param){ xstrdup("n"), xstrdup("short"), 2, FORM_SIGNED };
		fake_site(&pipeline, FAKE_TEXT + 0x200000, "word", AT_WRITE)->watch_size = 4;
	}
	fake_begin(&pipeline);
	for (size_t i = 0; i < hits; i++) {
		struct srcline source = { 0 };

		if (depth > 8 && !random_below(20))
			pipeline_event(&pipeline, &(struct event){ EVENT_FORGET });
		*vector_add(&source) = (struct frame){ xstrdup("inl\"ined"), xstrdup("a.h:1") };
		*vector_add(&source) = (struct frame){ NULL, xstrdup("a.c:2") };
		locations_learn(&pipeline.locs, sample_address("pre_check"), 0, "", "", &source);
		locations_learn(&pipeline.locs, 0x400010, 1, "main+0x1", "a.out",
				&(struct srcline){ 0 });
		random_hit(&pipeline, depth);
	}
	CHECK(fake_end(&pipeline, hits));
	free(words);
}

static char *shown;

/* Returns the exit status, and leaves the output in @shown. */
static int replay(const char *options)
{
	char *words = xprintf("--read recording --output shown %s", options);
	int fd = open("recording", O_RDONLY), status;

	put_file("shown", "", 0);
	printed();
	status = read_fd(fake_options(words), fd);
	close(fd);
	free(words);
	free(shown);
	shown = read_file("shown", NULL);
	return status;
}

static size_t count(const char *text, const char *part)
{
	size_t found = 0;

	for (; (text = strstr(text, part)); text++)
		found++;
	return found;
}

TEST(a_recording_reads_as_the_live_trace_did)
{
	const char *outputs[] = { "--json",    "--format text",	   "--format brstack",
				  "--summary", "--summary --json", "--format dot",
				  "--insn",    "--json --insn" };

	for (size_t i = 0; i < 80; i++) {
		const char *options =
			outputs[i % (ARRAY_SIZE(outputs) - (have_disassembler ? 0 : 2))];

		record(options, 1 + random_below(60), 32);
		CHECK_EQUAL(replay(options), 0);
		CHECK_TEXT(shown, read_file("live", NULL));
	}
}

/* The writer names a history once. Each of these differs from the first in one address. */
TEST(a_history_that_is_nearly_a_repeat_is_named_too)
{
	u64 usual = sample_address("preloaded"), other = sample_address("tail_call");
	struct pipeline pipeline;

	for (size_t field = 0; field < 4; field++) {
		unlink("recording");
		sample_pipeline(&pipeline, "--func f --write recording --output live --json");
		fake_site(&pipeline, usual, "preloaded", AT_ENTRY);
		fake_begin(&pipeline);
		for (size_t i = 0; i < 6; i++) {
			struct lbrcap_branch branches[] = { { usual, usual }, { usual, usual } };
			struct lbrcap_branch *branch = &branches[field / 2];
			struct buf hit = { 0 };

			if (i >= 2)
				*(field % 2 ? &branch->to : &branch->from) = other;
			if (i == 4)
				pipeline_event(&pipeline, &(struct event){ EVENT_FORGET });
			fake_record(&hit, (struct lbrcap_hit){ .nr_branches = 2 }, branches);
			CHECK(fake_hits(&pipeline, hit.data, hit.len));
			buf_free(&hit);
		}
		CHECK(fake_end(&pipeline, 6));
		CHECK_EQUAL(replay("--json"), 0);
		CHECK_TEXT(shown, read_file("live", NULL));
	}
}

static struct record_header header_at(const char *file, size_t offset)
{
	struct record_header header;

	memcpy(&header, file + offset, sizeof(header));
	return header;
}

TEST(every_truncation_gives_the_whole_hits_and_a_warning)
{
	size_t size, hits = 0, next = sizeof(struct recording_header);
	bool has_header = false;
	char *file, *live;

	record("--json", 5, 3);
	file = read_file("recording", &size);
	live = read_file("live", NULL);
	for (size_t cut = 1; cut < size; cut++) {
		struct record_header header = header_at(file, next);

		if (cut == next + sizeof(header) + header.size) {
			hits += header.type == RECORD_HIT;
			has_header |= header.type == RECORD_IMAGE;
			next = cut;
		}
		put_file("recording", file, cut);
		CHECK_EQUAL(replay("--json"), !has_header);
		CHECK_HAS(printed(), "cut short");
		CHECK_EQUAL(count(shown, "\"type\":\"hit\""), hits);
		if (has_header)
			CHECK(strncmp(shown, live, strstr(shown, "{\"type\":\"totals") - shown) ==
			      0);
	}
	CHECK_EQUAL(hits, 5);
}

TEST(every_damaged_byte_is_an_error)
{
	size_t size;
	char *file;

	record("--json", 3, 3);
	file = read_file("recording", &size);
	for (size_t i = 0; i < size; i++) {
		char flip = (char)(1 + random_below(255));

		file[i] ^= flip;
		put_file("recording", file, size);
		file[i] ^= flip;
		CHECK_EQUAL(replay("--json"), 1);
		CHECK_HAS(printed(), i < 8 ? "not an lbrcap recording" : "damaged");
	}
}

TEST(a_foreign_file_is_named)
{
	static const char *const cases[][2] = {
		{ "", "it is empty" },
		{ "PERFILE2", "perf.data" },
		{ "\x1f\x8b\x08", "zcat" },
		{ "{\"type\":\"header\"}", "JSON output" },
		{ "\x89LBRCAP\r\n", "binary mode" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		put_file("recording", cases[i][0], strlen(cases[i][0]));
		CHECK_EQUAL(replay(""), 1);
		CHECK_HAS(printed(), cases[i][1]);
	}
}

/* Puts a record of this type first, and a further field at the end of every other. */
static void extend(u32 version, u32 type)
{
	struct recording_header head;
	struct buf newer = { 0 };
	size_t size;
	char *file;

	record("--json", 3, 3);
	file = read_file("recording", &size);
	memcpy(&head, file, sizeof(head));
	head.version = version;
	head.crc = crc32c(&head, offsetof(struct recording_header, crc));
	buf_add(&newer, &head, sizeof(head));
	record_close(&newer, record_open(&newer, type));
	for (size_t at = sizeof(head); at < size;) {
		struct record_header header = header_at(file, at);
		size_t start = record_open(&newer, header.type);

		buf_add(&newer, file + at + sizeof(header), header.size);
		buf_str(&newer, "a later field");
		record_close(&newer, start);
		at += sizeof(header) + header.size;
	}
	put_file("recording", newer.data, newer.len);
}

TEST(later_additions_are_skipped_unless_they_are_essential)
{
	extend(RECORDING_VERSION, 1000);
	CHECK_EQUAL(replay("--json"), 0);
	CHECK_TEXT(shown, read_file("live", NULL));
	extend(RECORDING_VERSION, RECORD_ESSENTIAL | 1000);
	CHECK_EQUAL(replay(""), 1);
	CHECK_HAS(printed(), "newer");
	extend(RECORDING_VERSION + 1, 1000);
	CHECK_EQUAL(replay(""), 1);
	CHECK_HAS(printed(), "newer");
}

TEST(any_size_limit_gives_a_whole_file)
{
	for (int i = 0; i < 40; i++) {
		size_t limit = 2000 + random_below(20000), size;
		char *options = xprintf("--json --max-size %zu", limit);

		record(options, 200, 32);
		CHECK(read_file("recording", &size) && size <= limit);
		CHECK_EQUAL(replay("--json"), 0);
		CHECK_TEXT(shown, read_file("live", NULL));
		CHECK_HAS(shown, "\"hits\":200,");
	}
}

/* Writes a hit, a loss, a detach and as many more hits and losses. */
static void record_events(const char *options, size_t more)
{
	const struct detach detach = { 2000, 0, LBRCAP_REASON_OVERLOAD, "\033[2J\"" };
	char *words = xprintf("--func f --write recording --output live %s", options);
	struct pipeline pipeline;

	unlink("recording");
	sample_pipeline(&pipeline, words);
	fake_site(&pipeline, sample_address("preloaded"), "preloaded", AT_ENTRY);
	fake_begin(&pipeline);
	for (size_t i = 0; i <= more; i++) {
		random_hit(&pipeline, 3);
		pipeline_event(&pipeline,
			       &(struct event){ EVENT_LOSS, .loss = &(struct loss){ 1000, 7, 1 } });
		if (!i)
			pipeline_event(&pipeline,
				       &(struct event){ EVENT_DETACH, .detach = &detach });
		CHECK(pipeline.trace.sites.at[0].is_detached);
	}
	CHECK(fake_end(&pipeline, 1 + more));
	free(words);
}

TEST(events_keep_their_place_and_their_text_is_only_text)
{
	static const char *const cases[][2] = {
		{ "--json", "]}\n{\"type\":\"lost\",\"cpu\":1,\"count\":7,\"time_ns\":1000}\n"
			    "{\"type\":\"detached\",\"probe\":\"preloaded\"," },
		{ "--json --summary",
		  "\"reason\":\"overload\",\"text\":\"\\u001b[2J\\\"\",\"time_ns\":2000}\n" },
		{ "", "\n\nlost 7 hits  cpu 1  time 0.000001\n\n"
		      "detached preloaded: \\x1b[2J\"  time 0.000002\n\npreloaded  " },
		{ "--summary", "time 0.000002\n\nlost 14 hits\n\npreloaded: 2 hits" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		record_events(cases[i][0], 1);
		CHECK_EQUAL(replay(cases[i][0]), 0);
		CHECK_HAS(printed(), "1 site was detached");
		CHECK_TEXT(shown, read_file("live", NULL));
		CHECK_HAS(shown, cases[i][1]);
	}
}

TEST(losses_add_up_in_a_file_that_is_full_or_cut_short)
{
	size_t size;
	char *file;

	record_events("--max-size 4K", 99);
	file = read_file("recording", &size);
	CHECK(size <= 4096);
	CHECK_EQUAL(replay("--json"), 0);
	CHECK_HAS(shown, xprintf("{\"type\":\"lost\",\"count\":%zu}",
				 700 - 7 * count(shown, "\"count\":7,")));
	CHECK_HAS(shown, "\"lost\":700,");
	put_file("recording", file, size - 1);
	CHECK_EQUAL(replay("--json"), 0);
	CHECK_HAS(shown, "\"lost\":700,\"missed\":0,\"cut_short\":true");
}

TEST(the_sample_of_version_1_still_reads_the_same)
{
	CHECK(symlink(project_file("tests/recordings/v1.lbr"), "recording") == 0);
	CHECK_EQUAL(replay("--json"), 0);
	CHECK_TEXT(shown, read_file(project_file("tests/recordings/v1.json"), NULL));
}

TEST(the_sample_of_version_2_still_reads_the_same)
{
	CHECK(symlink(project_file("tests/recordings/v2.lbr"), "recording") == 0);
	CHECK_EQUAL(replay("--json"), 0);
	CHECK_TEXT(shown, read_file(project_file("tests/recordings/v2.json"), NULL));
}

/* The text from the first hit up to the totals. */
static char *hits_of(const char *json)
{
	const char *first = strstr(json, "{\"type\":\"hit\"");

	return first ? xstrndup(first, strstr(first, "{\"type\":\"totals\"") - first) : "";
}

TEST(a_ring_holds_the_newest_hits_as_they_were_shown)
{
	for (size_t i = 0; i < 12; i++) {
		size_t limit = 40000 + random_below(i % 2 ? 100000 : 2000000),
		       hits = 1 + random_below(9000), size;

		record(xprintf("--json --overwrite --max-size %zu", limit), hits, 32);
		free(read_file("recording", &size));
		CHECK(size <= limit);
		CHECK_EQUAL(replay("--json"), 0);
		CHECK(*hits_of(shown) &&
		      ends_with(hits_of(read_file("live", NULL)), hits_of(shown)));
		CHECK_HAS(shown, xprintf("\"hits\":%zu,\"delivered\":%zu,", hits,
					 count(shown, "\"type\":\"hit\"")));
	}
}

/* As after a crash, when any page may not have reached the disk. */
TEST(a_ring_with_a_hole_counts_what_is_missing)
{
	size_t size, lossy = 0;
	char *file;

	record("--json --overwrite --max-size 1M", 5000, 32);
	file = read_file("recording", &size);
	for (size_t page = 4096; page + 4096 < size; page += 16 * 4096) {
		AUTO_FREE char *copy = xmemdup(file, size);

		memset(copy + page, 0, 4096);
		put_file("recording", copy, size);
		CHECK_EQUAL(replay("--json"), 0);
		CHECK(strstr(shown, "\"hits\":5000,") || strstr(shown, "\"cut_short\":true"));
		lossy += count(shown, "\"type\":\"lost\"");
	}
	CHECK(lossy);
}

TEST(a_ring_remembers_old_losses_and_detached_sites)
{
	record_events("--json --overwrite --max-size 16K", 999);
	CHECK_EQUAL(replay("--json"), 0);
	CHECK_EQUAL(count(shown, "\"type\":\"detached\""), 1);
	CHECK_HAS(shown, "\"lost\":7000,");
	CHECK_HAS(shown, "\"overwritten\":");
}

TEST(the_sample_of_stepped_calls_still_reads_the_same)
{
	if (!have_disassembler)
		test_skip("built without capstone");
	CHECK(symlink(project_file("tests/recordings/v1-why.lbr"), "recording") == 0);
	CHECK_EQUAL(replay("--json --tree"), 0);
	CHECK_TEXT(shown, read_file(project_file("tests/recordings/v1-why.json"), NULL));
}

TEST(filters_apply_to_a_recording)
{
	static const char *const cases[][2] = {
		{ "--json --errno", "\"delivered\":3,\"filtered\":3," },
		{ "--json --errno=EEXIST", "\"delivered\":1,\"filtered\":5," },
		{ "--json --count 2", "\"delivered\":2,\"filtered\":4," },
		{ "--json --cpu 1", "\"delivered\":2,\"filtered\":4," },
		{ "--json --comm other", "\"delivered\":0,\"filtered\":6," },
		{ "--json --pid 1", "\"delivered\":0,\"filtered\":6," },
	};

	CHECK(symlink(project_file("tests/recordings/v1.lbr"), "recording") == 0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EQUAL(replay(cases[i][0]), 0);
		CHECK_HAS(shown, cases[i][1]);
	}
	CHECK_EQUAL(replay("--json --depth 1"), 0);
	CHECK_EQUAL(count(shown, "\"from\":"), 6);
}
