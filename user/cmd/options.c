// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/say.h"
#include "cmd/options.h"
#include "model/names.h"
#include "output/output.h"

#define MAX_PID	    (1 << 22)
#define MAX_SECONDS 1e9

enum option_id {
	OPT_WHY,
	OPT_FUNC,
	OPT_SYSCALL,
	OPT_STEP,
	OPT_RETURN,
	OPT_ERRNO,
	OPT_ATTACH,
	OPT_BRANCH,
	OPT_USER,
	OPT_DEPTH,
	OPT_ARGS,
	OPT_STACK,
	OPT_NO_LBR,
	OPT_PID,
	OPT_TID,
	OPT_COMM,
	OPT_CPU,
	OPT_COUNT,
	OPT_DURATION,
	OPT_RATE,
	OPT_BUFFER,
	OPT_MAXACTIVE,
	OPT_MAX_STEPS,
	OPT_FORMAT,
	OPT_JSON,
	OPT_OUTPUT,
	OPT_SUMMARY,
	OPT_INSN,
	OPT_TREE,
	OPT_VERBOSE,
	OPT_VMLINUX,
	OPT_DEBUG_DIR,
	OPT_WRITE,
	OPT_MAX_SIZE,
	OPT_READ,
	OPT_LIST,
	OPT_PERF_EVENT,
	OPT_CHECK,
	OPT_HELP,
	OPT_VERSION,
	NR_OPTIONS
};

#define SITES (MODE_TRACE | MODE_LIST | MODE_PERF_EVENT)
#define HITS  (MODE_TRACE | MODE_READ)
#define ALL   (SITES | MODE_READ | MODE_CHECK)

static const struct option_row {
	const char *name;
	const char *value; /* as --help shows it */
	unsigned int modes;
	const char *help;
	const char *heading; /* of the group that it opens */
} rows[NR_OPTIONS] = {
	[OPT_WHY] = { "why", "", HITS, "step the system calls, and explain each that fails",
		      "What to capture" },
	[OPT_FUNC] = { "func", " SPEC", SITES,
		       "name, 'glob*', module:name, name+0x1c, 0xADDRESS or file.c:LINE" },
	[OPT_SYSCALL] = { "syscall", " NAME,...", SITES,
			  "these system calls, with their arguments" },
	[OPT_STEP] = { "step", "", HITS,
		       "the whole path up to the return, by stepping; needs no LBR" },
	[OPT_RETURN] = { "return", "", SITES, "capture at the function's return, with its value" },
	[OPT_ERRNO] = { "errno", "[=EINVAL,...]", SITES | MODE_READ,
			"only the returns that fail, or fail with these errors" },
	[OPT_ATTACH] = { "attach", " ROUTE", SITES,
			 "auto (default), kprobe, ftrace or breakpoint" },
	[OPT_BRANCH] = { "branch", " TYPE,...", MODE_TRACE,
			 "any (default), cond, any_call, any_ret, call, ind_call, ind_jmp" },
	[OPT_USER] = { "user", "", HITS, "record user-space branches too" },
	[OPT_DEPTH] = { "depth", " N", HITS, "only the newest N branches" },
	[OPT_ARGS] = { "args", "", HITS, "add the six argument registers" },
	[OPT_STACK] = { "stack", "", HITS, "add the kernel stack" },
	[OPT_NO_LBR] = { "no-lbr", "", MODE_TRACE, "no branches, for a machine without LBR" },
	[OPT_PID] = { "pid", " PID,...", HITS, "only these processes", "Which hits to keep" },
	[OPT_TID] = { "tid", " TID,...", HITS, "only these threads" },
	[OPT_COMM] = { "comm", " NAME", HITS, "only tasks with this name" },
	[OPT_CPU] = { "cpu", " LIST", HITS, "only these CPUs, such as 0,4-7" },
	[OPT_COUNT] = { "count", " N", HITS, "stop after N hits", "Limits" },
	[OPT_DURATION] = { "duration", " SECONDS", MODE_TRACE, "stop after this time" },
	[OPT_RATE] = { "rate", " N", MODE_TRACE,
		       "snapshots a second for each CPU (10000); 0: no limit, no guard" },
	[OPT_BUFFER] = { "buffer", " SIZE", MODE_TRACE, "ring size for each CPU, such as 4M" },
	[OPT_MAXACTIVE] = { "maxactive", " N", MODE_TRACE,
			    "calls in flight for each return probe" },
	[OPT_MAX_STEPS] = { "max-steps", " N", MODE_TRACE,
			    "instructions to step in one call (" STRINGIFY(
				    LBRCAP_DEFAULT_STEPS) ")" },
	[OPT_FORMAT] = { "format", " FORMAT", HITS | MODE_LIST | MODE_CHECK,
			 "text (default), json, brstack or dot", "Output" },
	[OPT_JSON] = { "json", "", HITS | MODE_LIST | MODE_CHECK, "the same as --format json" },
	[OPT_OUTPUT] = { "output", " FILE", ALL, "write to FILE in place of stdout" },
	[OPT_SUMMARY] = { "summary", "", HITS, "group the hits by path; name the deciding branch" },
	[OPT_INSN] = { "insn", "", HITS, "add the instructions that ran between the branches" },
	[OPT_TREE] = { "tree", "", HITS,
		       "with --why or --step: the calls made, with their results" },
	[OPT_VERBOSE] = { "verbose", "", HITS,
			  "text with every branch and every failure, unfolded" },
	[OPT_VMLINUX] = { "vmlinux", " FILE", ALL, "the kernel's debug information" },
	[OPT_DEBUG_DIR] = { "debug-dir", " DIR", ALL,
			    "another folder with debug information or source" },
	[OPT_WRITE] = { "write", " FILE", MODE_TRACE, "make a recording; - is stdout",
			"Recordings" },
	[OPT_MAX_SIZE] = { "max-size", " SIZE", MODE_TRACE, "stop when it has this size" },
	[OPT_READ] = { "read", " FILE", MODE_READ,
		       "show one, with no module and no root; - is stdin" },
	[OPT_LIST] = { "list", "", MODE_LIST, "print the sites that each SPEC means",
		       "In place of tracing" },
	[OPT_PERF_EVENT] = { "perf-event", "", MODE_PERF_EVENT,
			     "print them as events for perf -e" },
	[OPT_CHECK] = { "check", "", MODE_CHECK, "diagnose this machine" },
	[OPT_HELP] = { "help", "", ALL, "print this help" },
	[OPT_VERSION] = { "version", "", ALL, "print the version" },
};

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

static NORETURN void print_help(void)
{
	puts("Usage: lbrcap-read --why [OPTION]... -- COMMAND...\n"
	     "       lbrcap-read --func SPEC [--func SPEC]... [OPTION]... [-- COMMAND...]\n"
	     "       lbrcap-read --read FILE [OPTION]...\n"
	     "       lbrcap-read --check\n"
	     "Name the kernel's check behind each failing system call. Or show the last branches\n"
	     "that the CPU took before a kernel function was entered or returned.\n"
	     "With a COMMAND, trace it and its descendants until it ends.");
	for (const struct option_row *row = rows; row < rows + NR_OPTIONS; row++) {
		if (row->heading)
			printf("\n%s:\n", row->heading);
		printf("  --%s%-*s %s\n", row->name, 19 - (int)strlen(row->name), row->value,
		       row->help);
	}
	puts("\nExamples:\n"
	     "  lbrcap-read --why -- umount /mnt                      why does it fail?\n"
	     "  lbrcap-read --func do_epoll_wait --count 1            how did we get here?\n"
	     "  lbrcap-read --func do_epoll_ctl --return --summary    which check fails?\n"
	     "\nExit status: 0 success, 1 failure at run time, 2 wrong usage.");
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static NORETURN void print_version(void)
{
	printf("lbrcap-read %s\n%s libdw, %s capstone\n", LBRCAP_RELEASE,
	       have_debuginfo ? "with" : "without", have_disassembler ? "with" : "without");
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static NORETURN void bad_value(enum option_id id, const char *value, const char *wanted)
{
	die_usage("--%s '%s': expected %s", rows[id].name, value, wanted);
}

static u64 number(enum option_id id, const char *value, u64 lowest, u64 highest)
{
	u64 n;

	if (!parse_number(value, &n) || n < lowest || n > highest)
		bad_value(id, value, xprintf("a whole number from %llu to %llu", lowest, highest));
	return n;
}

/* Takes 64K, 64k, 64KB and 64KiB alike. */
static u64 size(enum option_id id, const char *value, u64 lowest, u64 highest, const char *wanted)
{
	static const char units[] = "kmgt";
	const char *rest = value + strspn(value, DIGITS);
	const char *unit = *rest ? strchr(units, *rest | 0x20) : NULL;
	int shift = unit ? 10 * (int)(unit - units + 1) : 0;
	u64 n = strtoull(value, NULL, 10);

	if (unit)
		rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
	if ((*rest && strcasecmp(rest, "B") != 0) || n > highest >> shift || n << shift < lowest)
		bad_value(id, value, wanted);
	return n << shift;
}

static u64 nanoseconds(const char *value)
{
	char *end;
	double seconds = strtod(value, &end);

	if (*end || !(seconds >= 1e-6 && seconds <= MAX_SECONDS))
		bad_value(OPT_DURATION, value, "a positive number of seconds, such as 10 or 0.5");
	return (u64)(seconds * NSEC_PER_SEC);
}

static void add_id(struct ids *ids, enum option_id id, const char *value)
{
	if (ids->len == LBRCAP_MAX_IDS)
		die_usage("--%s takes at most %d numbers", rows[id].name, LBRCAP_MAX_IDS);
	ids->at[ids->len++] = number(id, value, 1, MAX_PID);
}

static void add_cpus(struct options *options, char *range)
{
	char *dash = *range ? strchr(range + 1, '-') : NULL;
	u64 first, last;

	if (dash)
		*dash = '\0';
	first = number(OPT_CPU, range, 0, LBRCAP_MAX_CPUS - 1);
	last = dash ? number(OPT_CPU, dash + 1, first, LBRCAP_MAX_CPUS - 1) : first;
	for (u64 cpu = first; cpu <= last; cpu++)
		options->filter.cpus[cpu / 8] |= 1 << cpu % 8;
	options->filter.cpus_size = MAX(options->filter.cpus_size, last / 8 + 1);
}

static void add_errno(struct options *options, const char *value)
{
	const char *name = value + (*value == '-');
	u64 error = errno_by_name(name);

	if (!error && (!parse_number(name, &error) || !error || error > LBRCAP_MAX_ERRNO))
		bad_value(OPT_ERRNO, value, "an error's name or number, such as EINVAL or 22");
	for (size_t i = 0; i < options->filter.errnos.len; i++)
		if (options->filter.errnos.at[i] == error)
			return;
	*vector_add(&options->filter.errnos) = error;
}

static void add_item(struct options *options, enum option_id id, char *item)
{
	if (id == OPT_PID)
		add_id(&options->filter.pids, id, item);
	else if (id == OPT_TID)
		add_id(&options->filter.tids, id, item);
	else if (id == OPT_CPU)
		add_cpus(options, item);
	else if (id == OPT_ERRNO)
		add_errno(options, item);
	else if (id == OPT_SYSCALL)
		*vector_add(&options->query.syscalls) = xstrdup(item);
	else if (branch_by_name(item))
		options->session.branch_filter |= branch_by_name(item);
	else
		bad_value(id, item, rows[id].help);
}

/* White space separates as a comma does, for the sake of --pid "$(pidof nginx)". */
static void add_list(struct options *options, enum option_id id, const char *value)
{
	static const char separators[] = ", \t\r\n";
	AUTO_FREE char *copy = xstrdup(value);
	char *rest, *item = strtok_r(copy, separators, &rest);

	if (!item)
		bad_value(id, value, "at least one value");
	for (; item; item = strtok_r(NULL, separators, &rest))
		add_item(options, id, item);
}

static enum lbrcap_route route(const char *value)
{
	for (enum lbrcap_route i = 0; i < LBRCAP_ROUTE_STEP; i++)
		if (strcmp(value, trigger_name(i)) == 0)
			return i;
	bad_value(OPT_ATTACH, value, rows[OPT_ATTACH].help);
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

/* Options without a value aren't here: finish() looks at which were given. */
static void set_value(struct options *options, enum option_id id, const char *value)
{
	const char *problem;

	switch (id) {
	case OPT_FUNC:
		problem = spec_parse(vector_add(&options->query.specs), value);
		if (problem)
			die_usage("--func '%s': %s", value, problem);
		break;
	case OPT_ATTACH:
		options->query.route = options->session.route = route(value);
		break;
	case OPT_DEPTH:
		options->session.depth = number(id, value, 1, LBRCAP_MAX_DEPTH);
		break;
	case OPT_COMM: /* the kernel cuts a task's name in the same way */
		snprintf(options->filter.comm, sizeof(options->filter.comm), "%s", value);
		break;
	case OPT_COUNT:
		options->session.count = number(id, value, 1, LLONG_MAX);
		break;
	case OPT_DURATION:
		options->session.duration_ns = nanoseconds(value);
		break;
	case OPT_RATE:
		options->session.rate = number(id, value, 0, UINT_MAX);
		break;
	case OPT_BUFFER:
		options->session.buffer = size(id, value, LBRCAP_MIN_BUFFER, LBRCAP_MAX_MEMORY,
					       "a size from 16K to 1G");
		break;
	case OPT_MAXACTIVE:
		options->session.maxactive = number(id, value, 1, LBRCAP_MAX_INSTANCES);
		break;
	case OPT_MAX_STEPS:
		options->session.max_steps = number(id, value, 1, LBRCAP_MAX_STEPS);
		break;
	case OPT_FORMAT:
		set_format(options, value);
		break;
	case OPT_OUTPUT:
		options->output = strcmp(value, "-") == 0 ? NULL : value;
		break;
	case OPT_VMLINUX:
		options->debug.vmlinux = value;
		break;
	case OPT_DEBUG_DIR:
		*vector_add(&options->debug.folders) = value;
		break;
	case OPT_WRITE:
		options->write = value;
		break;
	case OPT_MAX_SIZE:
		options->max_size = size(id, value, 1, LLONG_MAX, "a size, such as 500K or 100M");
		break;
	case OPT_READ:
		options->read = value;
		break;
	default:
		add_list(options, id, value);
	}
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
	if (!(mode & SITES) || given[OPT_FUNC] || given[OPT_SYSCALL])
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
						      OPT_MAXACTIVE };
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
	if (options->write && strcmp(options->write, "-") == 0 && (prints || isatty(STDOUT_FILENO)))
		die_usage("--write - needs stdout for itself, and not on a terminal");
}

static u32 session_flags(const struct options *options, const bool *given)
{
	bool has_args =
		given[OPT_ARGS] || (options->query.wants_syscalls && options->mode == MODE_TRACE);
	bool has_lbr = !given[OPT_NO_LBR] && !options->why && !options->step;
	bool may_narrow = !options->session.route && !given[OPT_BRANCH] && has_lbr;

	return (has_args ? LBRCAP_F_ARGS : 0) | (given[OPT_STACK] ? LBRCAP_F_STACK : 0) |
	       (has_lbr ? 0 : LBRCAP_F_NO_LBR) | (options->filter.errors ? LBRCAP_F_ERRORS : 0) |
	       (may_narrow ? LBRCAP_F_MAY_NARROW : 0);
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
	options->query.at_return = given[OPT_RETURN] || options->filter.errors || options->step;
	options->session.flags = session_flags(options, given);
	options->insn = given[OPT_INSN];
	options->session.has_rate = given[OPT_RATE];
	options->summary = given[OPT_SUMMARY] ||
			   (formats[options->format].summary && !formats[options->format].hits);

	if (!(options->session.branch_filter & ~BRANCH_LEVELS))
		options->session.branch_filter |= BRANCH_ANY;
	options->session.branch_filter |= BRANCH_KERNEL | (given[OPT_USER] ? BRANCH_USER : 0);

	if (options->format == FORMAT_NONE &&
	    (!options->write || options->output || options->summary))
		options->format = FORMAT_TEXT;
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
	{ "max-", OPT_MAX_SIZE }, { "max-s", OPT_MAX_SIZE }, { "st", OPT_STACK }, { "t", OPT_TID },
	{ "ve", OPT_VERSION },	  { "ver", OPT_VERSION },    { "w", OPT_WRITE },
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

void options_parse(struct options *options, int argc, char **argv)
{
	struct option table[NR_OPTIONS + ARRAY_SIZE(abbreviations) + 1] = { { 0 } };
	bool given[NR_OPTIONS] = { false };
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
		if (id == OPT_JSON)
			set_format(options, "json");
		else if (optarg && (!*optarg || starts_with(optarg, "--")))
			die_usage("--%s needs a value", rows[id].name);
		else if (optarg)
			set_value(options, id, optarg);
	}
	if (word < argc) {
		if (errno_by_name(argv[word]))
			die_usage(
				"unexpected '%s'\n  an error goes after an equals sign: --errno=%s",
				argv[word], argv[word]);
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
