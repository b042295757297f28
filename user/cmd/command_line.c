// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <getopt.h>
#include <unistd.h>

#include "base/say.h"
#include "cmd/command_line.h"
#include "cmd/option_values.h"
#include "output/output.h"

#define ONE_FILE "--read takes one file: run lbrcap-read once for each"

static const struct {
	const char *name;
	const struct sink_ops *hits, *summary, *failures, *failure_summary;
} formats[] = {
	[FORMAT_TEXT] = { "text", &text_ops, &summary_text_ops, &why_text_ops,
			  &why_summary_text_ops },
	[FORMAT_JSON] = { "json", &json_ops, &summary_json_ops, &why_json_ops,
			  &why_summary_json_ops },
	[FORMAT_BRSTACK] = { "brstack", &brstack_ops, NULL },
	[FORMAT_DOT] = { "dot", NULL, &dot_ops },
	[FORMAT_NONE] = { NULL },
};

const struct sink_ops *options_sink(const struct options *options, bool is_about_failures)
{
	enum format format = options->format;

	if (is_about_failures)
		return options->summary ? formats[format].failure_summary :
					  formats[format].failures;
	return options->summary ? formats[format].summary : formats[format].hits;
}

static void set_format(struct options *options, const char *value)
{
	enum format format = 0;

	while (strcmp(value, formats[format].name) != 0)
		if (++format == FORMAT_NONE)
			bad_value(OPT_FORMAT, value, rows[OPT_FORMAT].help);
	if (options->format != FORMAT_NONE && options->format != format)
		die_usage("choose one format: %s or %s", formats[options->format].name, value);
	options->format = format;
}

/* Than functions. */
static bool has_other_sites(const bool *given)
{
	return given[OPT_TRACEPOINT] || given[OPT_WATCH] || given[OPT_WARN];
}

static enum mode choose_mode(const bool *given, bool has_command)
{
	enum option_id chosen = OPT_FUNC;
	enum mode mode = MODE_TRACE;

	for (enum option_id id = OPT_READ; id <= OPT_CHECK; id++) {
		if (given[id]) {
			chosen = id;
			mode = rows[id].modes;
		}
	}
	for (enum option_id id = 0; id < NR_OPTIONS; id++)
		if (given[id] && !(rows[id].modes & mode))
			die_usage("--%s can't be used with --%s", rows[id].name, rows[chosen].name);
	if (has_command && mode != MODE_TRACE)
		die_usage("a COMMAND can't be used with --%s", rows[chosen].name);
	if (!(mode & SITES) || given[OPT_FUNC] || given[OPT_SYSCALL] || has_other_sites(given))
		return mode;
	if (!given[OPT_WHY])
		die_usage("name a function with --func, as in: lbrcap-read --func do_epoll_wait\n"
			  "  or ask why a command's calls fail: lbrcap-read --why -- COMMAND");
	if (!has_command)
		die_usage("--why needs a COMMAND, or else the calls to step: --syscall NAME,...");
	return mode;
}

static void check_stepping(const struct options *options, const bool *given)
{
	static const enum option_id need_probes[] = { OPT_ATTACH, OPT_BRANCH, OPT_USER,
						      OPT_MAXACTIVE, OPT_SLOWER };
	static const enum option_id need_hits[] = { OPT_STEP, OPT_DEPTH, OPT_INSN };
	enum option_id id = given[OPT_WHY] ? OPT_WHY : OPT_STEP;

	for (size_t i = 0; i < ARRAY_SIZE(need_probes); i++)
		if (given[id] && given[need_probes[i]])
			die_usage("--%s can't be used with --%s", rows[need_probes[i]].name,
				  rows[id].name);
	for (size_t i = 0; i < ARRAY_SIZE(need_hits); i++)
		if (given[OPT_WHY] && given[need_hits[i]])
			die_usage("--%s can't be used with --why", rows[need_hits[i]].name);
	if (given[OPT_WHY] && options->format != FORMAT_NONE && !options_sink(options, true))
		die_usage("--why prints text or json");
	if (!given[id] && options->mode == MODE_TRACE && (given[OPT_TREE] || given[OPT_MAX_STEPS]))
		die_usage("--%s needs --why or --step", given[OPT_TREE] ? "tree" : "max-steps");
	if (given[OPT_TREE] &&
	    (options->summary || options->insn || options->format == FORMAT_BRSTACK))
		die_usage("--tree can't be used with --insn, a summary or brstack");
}

static void check_other_sites(const struct options *options, const bool *given)
{
	static const enum option_id need_returns[] = { OPT_WHY, OPT_STEP, OPT_ERRNO, OPT_SLOWER };
	static const enum option_id need_functions[] = { OPT_RETURN, OPT_ATTACH };
	enum option_id id = given[OPT_WARN]  ? OPT_WARN :
			    given[OPT_WATCH] ? OPT_WATCH :
					       OPT_TRACEPOINT;

	for (size_t i = 0; given[id] && i < ARRAY_SIZE(need_returns); i++)
		if (given[need_returns[i]])
			die_usage("--%s can't be used with --%s, which has no return",
				  rows[need_returns[i]].name, rows[id].name);
	for (size_t i = 0; given[id] && i < ARRAY_SIZE(need_functions); i++)
		if (given[need_functions[i]] && !given[OPT_FUNC] && !given[OPT_SYSCALL])
			die_usage("--%s needs --func or --syscall", rows[need_functions[i]].name);
}

static void check_conflicts(const struct options *options, const bool *given)
{
	static const enum option_id need_lbr[] = { OPT_BRANCH, OPT_USER, OPT_DEPTH, OPT_INSN };
	bool prints = options->format != FORMAT_NONE && !options->output;

	for (size_t i = 0; i < ARRAY_SIZE(need_lbr); i++)
		if (given[OPT_NO_LBR] && given[need_lbr[i]])
			die_usage("--%s can't be used with --no-lbr", rows[need_lbr[i]].name);
	if (options->format > FORMAT_JSON && !(options->mode & HITS))
		die_usage("--list and --check print text or json");
	if (options->format == FORMAT_BRSTACK && (options->summary || options->insn))
		die_usage("--format brstack has no room for --summary or --insn");
	if (options->insn && options->summary)
		die_usage("--insn shows single hits, so it can't be used with a summary or dot");
	if (options->insn && !(options->session.branch_filter & (BRANCH_ANY | BRANCH_COND)))
		die_usage("--insn needs the conditional branches: use --branch any or cond");
	if (options->max_size && !options->write)
		die_usage("--max-size is the size of a recording, and needs --write");
	if (options->overwrite && (!options->write || !options->max_size))
		die_usage("--overwrite needs --write FILE and --max-size SIZE");
	if (options->filter.excludes_errnos && options->mode == MODE_PERF_EVENT)
		die_usage("a perf event takes one error, or all: leave out the '!'");
	if (options->write && strcmp(options->write, "-") == 0 && (prints || isatty(STDOUT_FILENO)))
		die_usage("--write - needs stdout for itself, and not on a terminal");
}

static u32 session_flags(const struct options *options, const bool *given)
{
	bool has_args =
		given[OPT_ARGS] || (options->query.wants_syscalls && options->mode == MODE_TRACE);
	bool has_lbr = !given[OPT_NO_LBR] && !options->why && !options->step;
	bool may_narrow = !options->session.route && !given[OPT_BRANCH] && has_lbr;
	bool ends_with_tasks = (given[OPT_PID] || given[OPT_TID]) && !options->command;

	return (has_args ? LBRCAP_F_ARGS : 0) | (given[OPT_STACK] ? LBRCAP_F_STACK : 0) |
	       (has_lbr ? 0 : LBRCAP_F_NO_LBR) | (options->filter.errors ? LBRCAP_F_ERRORS : 0) |
	       (may_narrow ? LBRCAP_F_MAY_NARROW : 0) |
	       (ends_with_tasks ? LBRCAP_F_END_WITH_TASKS : 0);
}

static void finish(struct options *options, const bool *given)
{
	options->mode = choose_mode(given, options->command);
	options->why = given[OPT_WHY];
	options->step = given[OPT_STEP];
	options->tree = given[OPT_TREE];
	options->verbose = given[OPT_VERBOSE];
	if (options->why || options->step)
		options->query.route = options->session.route = LBRCAP_ROUTE_STEP;
	options->query.is_unlimited = options->mode == MODE_LIST;
	options->query.wants_syscalls = given[OPT_SYSCALL] || (options->why && !given[OPT_FUNC]);
	options->filter.errors = options->query.must_fail = given[OPT_ERRNO] || options->why;
	options->query.at_return = given[OPT_RETURN] || options->filter.errors || options->step ||
				   given[OPT_SLOWER] ||
				   (where_has_name(&options->query.where, "retval") &&
				    (given[OPT_FUNC] || given[OPT_SYSCALL]));
	options->query.wants_warnings = given[OPT_WARN];
	options->query.wants_params = given[OPT_ARGS];
	options->overwrite = given[OPT_OVERWRITE];
	options->wall_clock = given[OPT_WALL_CLOCK];
	options->session.flags = session_flags(options, given);
	options->insn = given[OPT_INSN];
	options->session.has_rate = given[OPT_RATE];
	options->summary = given[OPT_SUMMARY] ||
			   (formats[options->format].summary && !formats[options->format].hits);

	if (!(options->session.branch_filter & ~BRANCH_LEVELS))
		options->session.branch_filter |= BRANCH_ANY;
	options->session.branch_filter |= BRANCH_KERNEL | (given[OPT_USER] ? BRANCH_USER : 0);

	if (options->format == FORMAT_NONE &&
	    (!options->write || options->output || options->summary || options->mode == MODE_CHECK))
		options->format = FORMAT_TEXT;
	check_other_sites(options, given);
	check_conflicts(options, given);
	check_stepping(options, given);

	if ((options->insn || options->why || options->tree) && !have_disassembler)
		die("--%s " NEEDS_CAPSTONE, options->insn ? "insn" : options->why ? "why" : "tree");
	if ((options->debug.vmlinux || options->debug.folders.len) && !have_debuginfo)
		die("--%s " NEEDS_LIBDW, options->debug.vmlinux ? "vmlinux" : "debug-dir");
}

/* A release took these, before later options made them ambiguous. */
static const struct {
	const char *name;
	enum option_id id;
} abbreviations[] = {
	{ "max-", OPT_MAX_SIZE }, { "max-s", OPT_MAX_SIZE }, { "st", OPT_STACK },
	{ "t", OPT_TID },	  { "ve", OPT_VERSION },     { "ver", OPT_VERSION },
	{ "w", OPT_WRITE },	  { "o", OPT_OUTPUT },	     { "tr", OPT_TREE },
	{ "wh", OPT_WHY },
};

/* getopt_long() returns these, clear of every character. */
#define FIRST_CODE 256

static enum option_id option_of(int code, const char *word)
{
	if (code >= FIRST_CODE)
		return code - FIRST_CODE;
	if (code == 'h')
		return OPT_HELP;
	if (optopt >= FIRST_CODE)
		die_usage("--%s %s", rows[optopt - FIRST_CODE].name,
			  code == ':' ? "needs a value" : "takes no value");
	die_usage("unknown option '%s'", word);
}

/* getopt_long() takes an optional value only after an equals sign. */
static bool may_be_errors(const char *word)
{
	return *word != '-' || isdigit((u8)word[1]) || word[1] == 'E';
}

/* A later number overrides an earlier one, as an alias needs. Who repeats a name expects both. */
static void check_repeat(enum option_id id, const char *earlier, const char *value)
{
	if (!earlier || !value || strcmp(earlier, value) == 0)
		return;
	if (id == OPT_READ)
		die_usage(ONE_FILE);
	if (id == OPT_COMM || id == OPT_WRITE || id == OPT_OUTPUT || id == OPT_VMLINUX)
		say("ignoring --%s '%s': only the last --%s counts", rows[id].name, earlier,
		    rows[id].name);
}

void options_parse(struct options *options, int argc, char **argv)
{
	struct option table[NR_OPTIONS + ARRAY_SIZE(abbreviations) + 1] = { { 0 } };
	bool given[NR_OPTIONS] = { false };
	const char *values[NR_OPTIONS] = { NULL };
	int code, word = 1;

	for (int id = 0; id < NR_OPTIONS; id++) {
		table[id].name = rows[id].name;
		table[id].val = FIRST_CODE + id;
		if (*rows[id].value)
			table[id].has_arg = id == OPT_ERRNO ? optional_argument : required_argument;
	}
	for (size_t i = 0; i < ARRAY_SIZE(abbreviations); i++) {
		table[NR_OPTIONS + i] = table[abbreviations[i].id];
		table[NR_OPTIONS + i].name = abbreviations[i].name;
	}
	memset(options, 0, sizeof(*options));
	options->format = FORMAT_NONE;
	optind = 0;
	for (; (code = getopt_long(argc, argv, "+:h", table, NULL)) != -1; word = optind) {
		enum option_id id = option_of(code, argv[word]);

		given[id] = true;
		if (id == OPT_HELP)
			print_help();
		if (id == OPT_VERSION)
			print_version();
		if (id == OPT_ERRNO && !optarg && optind < argc && may_be_errors(argv[optind]))
			optarg = argv[optind++];
		if (optarg && (!*optarg || starts_with(optarg, "--")))
			die_usage("--%s needs a value", rows[id].name);
		check_repeat(id, values[id], optarg);
		values[id] = optarg;
		if (id == OPT_JSON || id == OPT_FORMAT)
			set_format(options, optarg ?: "json");
		else if (optarg)
			set_value(options, id, optarg);
	}
	if (word < argc) {
		if (strcmp(argv[word], "--") != 0 && argv[word - 1] == options->read)
			die_usage(ONE_FILE);
		if (strcmp(argv[word], "--") != 0)
			die_usage(
				"unexpected '%s'\n  a function goes after --func, and a command after --",
				argv[word]);
		if (optind == argc)
			die_usage("the COMMAND after -- is missing");
		options->command = argv + optind;
	}
	finish(options, given);
}
