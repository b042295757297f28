/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. */
#ifndef LBRCAP_CMD_OPTIONS_H
#define LBRCAP_CMD_OPTIONS_H

#include <linux/lbrcap.h>

#include "sites/spec.h"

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

struct ids {
	u32 at[LBRCAP_MAX_IDS];
	size_t len;
};

/* A number is 0, and a string NULL, where its option wasn't given. */
struct options {
	enum mode mode;
	VECTOR(struct spec) specs;
	char **command;

	bool at_return;
	bool errors;
	VECTOR(u16) errnos;
	enum lbrcap_route route;
	u32 branch; /* BRANCH_*, with the defaults filled in */
	bool has_branch;
	bool no_lbr;
	u32 depth;
	bool args, stack, insn;

	struct ids pids, tids;
	char comm[LBRCAP_COMM_LEN];
	u8 cpus[LBRCAP_MAX_CPUS / 8];
	size_t cpus_size;

	u64 count;
	u64 duration_ns;
	u32 rate;
	bool has_rate;
	u32 buffer;
	u32 maxactive;

	enum format format;
	bool summary;
	const char *output;
	const char *write;
	u64 max_size;
	const char *read;

	const char *vmlinux;
	VECTOR(const char *) debug_dirs;
};

/* Ends the program on wrong usage, and after --help and --version. */
void options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

#endif
