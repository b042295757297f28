/* SPDX-License-Identifier: GPL-2.0 */
/* Every option, in the order of --help. */
#ifndef LBRCAP_CMD_OPTION_TABLE_H
#define LBRCAP_CMD_OPTION_TABLE_H

#include "cmd/options.h"

enum option_id {
	OPT_WHY,
	OPT_FUNC,
	OPT_SYSCALL,
	OPT_TRACEPOINT,
	OPT_WATCH,
	OPT_WARN,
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
	OPT_WHERE,
	OPT_SLOWER,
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
	OPT_WALL_CLOCK,
	OPT_VMLINUX,
	OPT_DEBUG_DIR,
	OPT_WRITE,
	OPT_MAX_SIZE,
	OPT_OVERWRITE,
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

extern const struct option_row {
	const char *name;
	const char *value; /* as --help shows it */
	unsigned int modes;
	const char *help;
	const char *heading; /* of the group that it opens */
} rows[NR_OPTIONS];

NORETURN void print_help(void);
NORETURN void print_version(void);

#endif
