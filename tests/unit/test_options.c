// SPDX-License-Identifier: GPL-2.0
/* The command line, and SPECs. */
#include "base/say.h"
#include "fake.h"
#include "model/names.h"
#include "test.h"

static void parse(const char *words)
{
	fake_options(words);
}

TEST(wrong_usage_has_status_2_and_names_the_cause)
{
	static const char *const cases[][2] = {
		{ "", "name a function with --func" },
		{ "--frob", "unknown option '--frob'" },
		{ "-x", "unknown option '-x'" },
		{ "--func", "--func needs a value" },
		{ "--func --return", "--func needs a value" },
		{ "--func=", "--func needs a value" },
		{ "--func f --json=1", "--json takes no value" },
		{ "--func f ls", "unexpected 'ls'" },
		{ "--func f --errno ls", "an error's name or number" },
		{ "--func f --errno=EINVAL,!EIO", "those to leave out" },
		{ "--func f --slower 5", "in us, ms, s, m or h" },
		{ "--func f --slower 5ms --step", "--slower can't be used with --step" },
		{ "--func f --where arg1=4", "written ==" },
		{ "--func f --where arg1 --where arg2", "one --where" },
		{ "--func f --write x --overwrite", "--max-size" },
		{ "--warn --errno", "has no return" },
		{ "--watch x --return", "--return needs --func" },
		{ "--watch x/3", "1, 2, 4 or 8" },
		{ "--watch x:r", "use :rw" },
		{ "--watch x+y", "offset" },
		{ "--tracepoint t --perf-event", "can't be used with --perf-event" },
		{ "--func f --errno=EFROB", "an error's name or number" },
		{ "--func f --errno=4096", "an error's name or number" },
		{ "--func f --errno=,", "at least one value" },
		{ "--func f --", "COMMAND after -- is missing" },
		{ "--func a,b", "one --func for each" },
		{ "--func fs/read_write.c", "needs a line" },
		{ "--func f --count 0", "from 1 to" },
		{ "--func f --count -1", "from 1 to" },
		{ "--func f --count 1e3", "from 1 to" },
		{ "--func f --count 99999999999999999999", "from 1 to" },
		{ "--func f --rate 4294967296", "from 0 to 4294967295" },
		{ "--func f --depth 65", "from 1 to 64" },
		{ "--func f --duration nan", "a positive time" },
		{ "--func f --duration 1,5", "a positive time" },
		{ "--func f --duration 0", "a positive time" },
		{ "--func f --buffer 1K", "from 16K to 1G" },
		{ "--func f --buffer 2G", "from 16K to 1G" },
		{ "--func f --buffer 1.5M", "from 16K to 1G" },
		{ "--func f --write x --max-size 99999999999T", "a size" },
		{ "--func f --cpu 3-1", "from 3 to" },
		{ "--func f --cpu 8192", "to 8191" },
		{ "--func f --pid 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", "at most 16" },
		{ "--func f --attach bpf", "kprobe, ftrace or breakpoint" },
		{ "--func f --branch all", "any_call" },
		{ "--func f --format xml", "brstack or dot" },
		{ "--func f --json --format dot", "choose one format" },
		{ "--func f --summary --format brstack", "no room" },
		{ "--func f --summary --insn", "single hits" },
		{ "--func f --insn --branch any_call", "conditional branches" },
		{ "--func f --no-lbr --branch cond", "--branch can't be used with --no-lbr" },
		{ "--func f --max-size 1M", "needs --write" },
		{ "--func f --write - --json", "needs stdout for itself" },
		{ "--func f --list --perf-event", "--list can't be used with --perf-event" },
		{ "--func f --list --format dot", "text or json" },
		{ "--func f --list -- ls", "a COMMAND can't be used with --list" },
		{ "--why", "--why needs a COMMAND" },
		{ "--why --pid 1", "--syscall NAME" },
		{ "--why --branch cond -- ls", "--branch can't be used with --why" },
		{ "--why --step -- ls", "--step can't be used with --why" },
		{ "--why --format dot -- ls", "text or json" },
		{ "--why --tree --summary -- ls", "--tree can't be used" },
		{ "--why --max-steps 5000001 -- ls", "from 1 to 5000000" },
		{ "--step", "name a function with --func" },
		{ "--step --func f --attach kprobe", "--attach can't be used with --step" },
		{ "--func f --attach step", "kprobe, ftrace or breakpoint" },
		{ "--func f --tree", "--tree needs --why or --step" },
		{ "--func f --max-steps 9", "--max-steps needs --why or --step" },
		{ "--read x --watch v", "--watch can't be used with --read" },
		{ "--read x --read y", "--read takes one file" },
		{ "--read x y", "--read takes one file" },
		{ "--read x --write y", "--write can't be used with --read" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int status = run_apart(parse, cases[i][0]);

		CHECK_HAS(printed(), cases[i][1]);
		CHECK_EQUAL(status, EXIT_USAGE);
	}
}

TEST(help_and_version_succeed)
{
	CHECK_EQUAL(run_apart(parse, "--help"), 0);
	CHECK_HAS(printed(), "--errno[=EINVAL,...]");
	CHECK_EQUAL(run_apart(parse, "--version"), 0);
	CHECK_HAS(printed(), "lbrcap-read " LBRCAP_RELEASE "\n");
}

TEST(values_are_taken_as_people_write_them)
{
	const struct options *options = fake_options(
		"--func f --errno=einval,-2,22,ERESTARTSYS --cpu 1,8-9 --pid 010\n7 --buffer 2MiB "
		"--duration 0.25 --rate 0 --branch cond,u --comm 0123456789abcdefgh -- ls --json");

	CHECK(options->query.at_return && options->filter.errors && options->session.has_rate &&
	      !options->session.rate);
	CHECK(options->filter.errnos.len == 3 &&
	      memcmp(options->filter.errnos.at, (u16[]){ 22, 2, 512 }, 6) == 0);
	CHECK(options->filter.cpus_size == 2 && options->filter.cpus[0] == 2 &&
	      options->filter.cpus[1] == 3);
	CHECK(options->filter.pids.len == 2 && options->filter.pids.at[0] == 10 &&
	      options->filter.pids.at[1] == 7);
	CHECK_EQUAL(options->session.buffer, 2 << 20);
	CHECK_EQUAL(options->session.duration_ns, NSEC_PER_SEC / 4);
	CHECK_EQUAL(options->session.branch_filter, BRANCH_COND | BRANCH_USER | BRANCH_KERNEL);
	CHECK_TEXT(options->filter.comm, "0123456789abcde");
	CHECK_TEXT(options->command[1], "--json");
	CHECK_EQUAL(options->format, FORMAT_TEXT);
}

TEST(times_errors_and_watches_are_taken_as_people_write_them)
{
	const struct options *options = fake_options(
		"--func f --duration 1.5h --slower 250us --errno !eagain,!4 --where retval<0");
	const struct watch_spec *watch =
		fake_options("--watch nf-nat:table+0x10/4:rw --watch ffff888012345678")
			->query.watches.at;

	CHECK_EQUAL(options->session.duration_ns, 5400 * NSEC_PER_SEC);
	CHECK_EQUAL(options->session.slower_ns, 250000);
	CHECK(filter_passes_error(&options->filter, 22) &&
	      !filter_passes_error(&options->filter, 11) &&
	      !filter_passes_error(&options->filter, 4) &&
	      !filter_passes_error(&options->filter, 0));
	CHECK_EQUAL(fake_options("--func f --errno -22 -- ls")->filter.errnos.at[0], 22);
	CHECK(fake_options("--func f --where retval")->query.at_return);
	CHECK_TEXT(watch->module, "nf_nat");
	CHECK(watch->offset == 16 && watch->size == 4 && watch->has_reads);
	CHECK(!watch[1].name && watch[1].offset == 0xffff888012345678);
}

TEST(the_abbreviations_of_a_release_keep_their_meaning)
{
	const struct options *options = fake_options("--func f --w x --max-s 1M --t 7 --st --o y");

	CHECK_TEXT(options->write, "x");
	CHECK_EQUAL(options->max_size, 1 << 20);
	CHECK_EQUAL(options->filter.tids.at[0], 7);
	CHECK(options->session.flags & LBRCAP_F_STACK);
	CHECK_EQUAL(run_apart(parse, "--ver"), 0);
	CHECK_HAS(printed(), "lbrcap-read " LBRCAP_RELEASE "\n");
}

TEST(a_recording_prints_hits_only_if_asked_to)
{
	CHECK_EQUAL(fake_options("--func f --write x")->format, FORMAT_NONE);
	CHECK_EQUAL(fake_options("--func f --write x --summary")->format, FORMAT_TEXT);
	CHECK_EQUAL(fake_options("--func f --write - --json --output y")->format, FORMAT_JSON);
}

static void random_word(char *word, size_t size, const char *first, const char *rest)
{
	size_t len = 1 + random_below(size - 1);

	for (size_t i = 0; i < len; i++)
		word[i] = (i ? rest : first)[random_below(strlen(i ? rest : first))];
	word[len] = '\0';
}

TEST(an_error_may_follow_its_option_after_a_space)
{
	static const char *const cases[] = { "--func f --errno 22", "--func f --errno einval",
					     "--func f --errno -22 -- ls",
					     "--read x --errno EINVAL" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct filter *filter = &fake_options(cases[i])->filter;

		CHECK_EQUAL(filter->errnos.len, 1);
		CHECK_EQUAL(filter->errnos.at[0], 22);
	}
}

TEST(a_name_that_is_given_twice_isnt_dropped_in_silence)
{
	CHECK_EQUAL(run_apart(parse, "--func f --comm a --comm b"), 0);
	CHECK_HAS(printed(), "ignoring --comm 'a'");
	CHECK_EQUAL(run_apart(parse, "--func f --comm a --count 1 --comm a --count 2"), 0);
	CHECK_TEXT(printed(), "");
}

TEST(every_spec_parses_into_its_parts)
{
	for (int i = 0; i < 20000; i++) {
		enum spec_kind kind = random_below(SPEC_LINE + 1);
		bool has_module = kind != SPEC_ADDRESS && random_below(2);
		u64 number = kind == SPEC_LINE ? 1 + random_below(100000) : random_u64();
		char module[8], name[16];
		struct buf text = { 0 };
		struct spec spec;

		random_word(module, sizeof(module), "ax9", "ax09_");
		random_word(name, sizeof(name) - 2, "afx_", "afx019_.");
		if (kind == SPEC_GLOB || kind == SPEC_LINE)
			memcpy(name + strlen(name), kind == SPEC_GLOB ? "?*" : ".c", 3);
		buf_printf(&text, "%s%s%s", has_module ? module : "", has_module ? ":" : "",
			   kind == SPEC_ADDRESS ? "" : name);
		if (kind >= SPEC_OFFSET)
			buf_printf(&text,
				   kind == SPEC_LINE	? ":%llu" :
				   kind == SPEC_ADDRESS ? "0x%llx" :
				   random_below(2)	? "+0x%llx/0x90" :
							  "+%llu",
				   number);

		CHECK(!spec_parse(&spec, buf_string(&text)));
		CHECK_EQUAL(spec.kind, kind);
		CHECK_EQUAL(spec.number, kind >= SPEC_OFFSET ? number : 0);
		CHECK_TEXT(spec.module ? spec.module : "", has_module ? module : "");
		CHECK_TEXT(spec.name ? spec.name : name, name);
		spec_free(&spec);
		buf_free(&text);
	}
}

TEST(a_spec_that_parses_has_no_empty_or_mixed_up_part)
{
	size_t accepted = 0;

	for (int i = 0; i < 200000; i++) {
		struct spec spec;
		char text[9];

		random_word(text, sizeof(text), "0a:+*./ ", "0x1c:+*./-");
		if (!spec_parse(&spec, text)) {
			accepted++;
			CHECK(spec.kind == SPEC_ADDRESS || *spec.name);
			CHECK(!spec.module || (*spec.module && !strpbrk(spec.module, ":/-")));
			CHECK(spec.kind > SPEC_OFFSET || !strpbrk(spec.name, ":+/ "));
			CHECK(spec.kind != SPEC_LINE || spec.number);
		}
		spec_free(&spec);
	}
	CHECK(accepted > 10000 && accepted < 190000);
}
