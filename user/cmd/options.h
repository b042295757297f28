/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line has asked for. */
#ifndef LBRCAP_CMD_OPTIONS_H
#define LBRCAP_CMD_OPTIONS_H

#include <linux/lbrcap.h>

#include "netlink/protocol.h"
#include "sites/resolve.h"

/* Bits, so that an option can list the modes that it belongs to. */
enum mode {
	MODE_TRACE = 1 << 0,
	MODE_READ = 1 << 1,
	MODE_LIST = 1 << 2,
	MODE_PERF_EVENT = 1 << 3,
	MODE_CHECK = 1 << 4,
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_BRSTACK,
	FORMAT_DOT,
	FORMAT_NONE, /* --write, and no word about the output */
};

/* A number is 0, and a string NULL, where its option wasn't given. */
struct options {
	enum mode mode;
	struct site_query query;
	struct session_config session;
	struct filter filter;
	char **command;

	enum format format;
	bool why, step, summary, insn, tree, verbose, wall_clock, overwrite;
	const char *output;
	const char *write;
	u64 max_size;
	const char *read;
	struct debug_paths debug;
};

#endif
