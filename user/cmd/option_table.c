// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "cmd/option_table.h"
#include "symbols/btf.h"
#include "symbols/location.h"

const struct option_row rows[NR_OPTIONS] = {
	[OPT_WHY] = { "why", "", HITS, "step the system calls, and explain each that fails",
		      "What to capture" },
	[OPT_FUNC] = { "func", " SPEC", SITES | MODE_READ,
		       "name, 'glob*', module:name, name+0x1c, 0xADDRESS, file.c:LINE or a pasted frame" },
	[OPT_SYSCALL] = { "syscall", " NAME,...", SITES | MODE_READ,
			  "these system calls, with their arguments" },
	[OPT_TRACEPOINT] = { "tracepoint", " NAME", HITS | MODE_LIST,
			     "name, system:name or 'glob*'" },
	[OPT_WATCH] = { "watch", " PLACE", MODE_TRACE | MODE_LIST,
			"each write to [module:]symbol[+0x10][/BYTES], or to 0xADDRESS; :rw adds reads" },
	[OPT_WARN] = { "warn", "", MODE_TRACE | MODE_LIST,
		       "each WARN, with the branches that led to it" },
	[OPT_STEP] = { "step", "", HITS,
		       "the whole path up to the return, by stepping; needs no LBR" },
	[OPT_RETURN] = { "return", "", SITES, "capture at the function's return, with its value" },
	[OPT_ERRNO] = { "errno", "[=EINVAL,...]", SITES | MODE_READ,
			"only the returns that fail, or fail with these errors; '!EAGAIN': with any other" },
	[OPT_ATTACH] = { "attach", " ROUTE", SITES,
			 "auto (default), kprobe, ftrace or breakpoint" },
	[OPT_BRANCH] = { "branch", " TYPE,...", MODE_TRACE,
			 "any (default), cond, any_call, any_ret, call, ind_call, ind_jmp" },
	[OPT_USER] = { "user", "", HITS, "record user-space branches too" },
	[OPT_DEPTH] = { "depth", " N", HITS, "only the newest N branches" },
	[OPT_ARGS] = { "args", "", HITS, "add the arguments, by name where types are known" },
	[OPT_STACK] = { "stack", "", HITS, "add the kernel stack" },
	[OPT_NO_LBR] = { "no-lbr", "", MODE_TRACE, "no branches, for a machine without LBR" },
	[OPT_PID] = { "pid", " PID,...", HITS, "only these processes", "Which hits to keep" },
	[OPT_TID] = { "tid", " TID,...", HITS, "only these threads" },
	[OPT_COMM] = { "comm", " NAME", HITS, "only tasks with this name" },
	[OPT_CPU] = { "cpu", " LIST", HITS, "only these CPUs, such as 0,4-7" },
	[OPT_WHERE] = { "where", " EXPR", MODE_TRACE | MODE_LIST,
			"only if this holds, such as 'arg1 > 4 && file->f_flags & 2'" },
	[OPT_SLOWER] = { "slower", " TIME", MODE_TRACE,
			 "only the returns of calls that took this long, such as 10ms" },
	[OPT_COUNT] = { "count", " N", HITS, "stop after N hits", "Limits" },
	[OPT_DURATION] = { "duration", " TIME", MODE_TRACE,
			   "stop after this time, such as 30s or 8h" },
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
	[OPT_WALL_CLOCK] = { "wall-clock", "", HITS, "text with the date and the local time" },
	[OPT_VMLINUX] = { "vmlinux", " FILE", ALL, "the kernel's debug information" },
	[OPT_DEBUG_DIR] = { "debug-dir", " DIR", ALL,
			    "another folder with debug information or source" },
	[OPT_WRITE] = { "write", " FILE", MODE_TRACE | MODE_CHECK,
			"make a recording, or save --check's raw data; - is stdout", "Recordings" },
	[OPT_MAX_SIZE] = { "max-size", " SIZE", MODE_TRACE, "stop when it has this size" },
	[OPT_OVERWRITE] = { "overwrite", "", MODE_TRACE, "or go on, and keep the newest hits" },
	[OPT_READ] = { "read", " FILE", MODE_READ,
		       "show one, or a crash in a kernel log; needs no root; - is stdin" },
	[OPT_LIST] = { "list", "", MODE_LIST, "print the sites that each SPEC means",
		       "In place of tracing" },
	[OPT_PERF_EVENT] = { "perf-event", "", MODE_PERF_EVENT,
			     "print them as events for perf -e" },
	[OPT_CHECK] = { "check", "", MODE_CHECK, "diagnose this machine" },
	[OPT_HELP] = { "help", "", ALL, "print this help" },
	[OPT_VERSION] = { "version", "", ALL, "print the version" },
};

void print_help(void)
{
	puts("Usage: lbrcap-read --why [OPTION]... -- COMMAND...\n"
	     "       lbrcap-read --func SPEC [--func SPEC]... [OPTION]... [-- COMMAND...]\n"
	     "       lbrcap-read --read FILE [OPTION]...\n"
	     "       lbrcap-read --check\n"
	     "Name the kernel's check behind each failing system call. Or show the last branches\n"
	     "that the CPU took before a kernel function was entered or returned.\n"
	     "With a COMMAND, trace it and its descendants until it ends. SIGUSR1 prints the summary so far.");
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

void print_version(void)
{
	printf("lbrcap-read %s\n%s libdw, %s capstone, %s libbpf\n", LBRCAP_RELEASE,
	       have_debuginfo ? "with" : "without", have_disassembler ? "with" : "without",
	       have_btf ? "with" : "without");
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}
