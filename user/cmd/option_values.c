// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "base/say.h"
#include "cmd/option_values.h"
#include "model/branch.h"
#include "model/names.h"

#define MAX_PID	    (1 << 22)
#define MAX_SECONDS 1e9

void bad_value(enum option_id id, const char *value, const char *wanted)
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

/* A bare number is seconds for --duration. Other tools' thresholds are in any unit. */
static u64 nanoseconds(enum option_id id, const char *value)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "ns", 1e-9 }, { "us", 1e-6 }, { "\xc2\xb5s", 1e-6 }, { "ms", 1e-3 },
		      { "s", 1 },     { "sec", 1 },   { "m", 60 },	     { "min", 60 },
		      { "h", 3600 },  { "d", 86400 } };
	char *end;
	double count = strtod(value, &end), seconds = *end || id != OPT_DURATION ? 0 : count;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcasecmp(end + (*end == ' '), units[i].name) == 0)
			seconds = count * units[i].seconds;
	if (!(seconds >= (id == OPT_DURATION ? 1e-6 : 1e-9) && seconds <= MAX_SECONDS))
		bad_value(id, value, "a positive time in us, ms, s, m or h, such as 10ms or 1.5h");
	return ((u64)(2 * seconds * NSEC_PER_SEC) + 1) / 2; /* rounded */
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
	bool is_excluded = *value == '!';
	const char *name = value + is_excluded + (value[is_excluded] == '-');
	u64 error = errno_by_name(name);

	if (!error && (!parse_number(name, &error) || !error || error > LBRCAP_MAX_ERRNO))
		bad_value(OPT_ERRNO, value, "an error's name or number, such as EINVAL or 22");
	if (options->filter.errnos.len && is_excluded != options->filter.excludes_errnos)
		die_usage(
			"--errno '%s': give the errors to keep, or those to leave out, each with its '!'",
			value);
	options->filter.excludes_errnos = is_excluded;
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
	else if (id == OPT_TRACEPOINT)
		*vector_add(&options->query.tracepoints) = xstrdup(item);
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

void set_value(struct options *options, enum option_id id, const char *value)
{
	const char *problem;

	switch (id) {
	case OPT_FUNC:
		problem = spec_parse(vector_add(&options->query.specs), value);
		if (problem)
			die_usage("--func '%s': %s", value, problem);
		break;
	case OPT_WATCH:
		problem = watch_parse(vector_add(&options->query.watches), value);
		if (problem)
			die_usage("--watch '%s': %s", value, problem);
		break;
	case OPT_WHERE:
		if (options->query.where.root)
			die_usage("give one --where, and join its parts with && or ||");
		if (!where_parse(&options->query.where, value))
			die_usage("--where: %s", options->query.where.problem);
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
		options->session.duration_ns = nanoseconds(id, value);
		break;
	case OPT_SLOWER:
		options->session.slower_ns = nanoseconds(id, value);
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
