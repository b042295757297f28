/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interfaces of lbrcap.ko: a generic netlink family and a perf PMU, both named "lbrcap".
 *
 * They only grow. Numbers keep their meaning, and structures gain fields at their end. A client
 * skips the messages, attributes and flag bits that it doesn't know.
 *
 * Generic netlink
 * ===============
 *
 * Every request needs CAP_SYS_ADMIN in the initial user namespace and carries
 * LBRCAP_GENL_VERSION in its header. An attribute that is unknown, repeated or of the wrong size
 * fails the request. A failed request changes nothing, and is answered by LBRCAP_MSG_REFUSED and
 * then the usual NLMSG_ERROR. Replies carry the request's command and sequence number; the
 * messages that a session streams have sequence number 0. No message is longer than
 * LBRCAP_MAX_MESSAGE. Attributes in [brackets] are optional.
 *
 * LBRCAP_CMD_INFO: describe the module's state. Touches nothing.
 *	reply:	 RELEASE, SESSIONS, [BRANCH] (the filter that lbrcap has set now),
 *		 [FOREIGN_CPUS] (only while lbrcap itself isn't using the LBR)
 *
 * LBRCAP_CMD_START: attach the sites and start this socket's session. A socket has one session
 * in its life, and closing the socket ends it. Every probe is live when the reply arrives. Don't
 * ask for an ACK: it would queue behind the first hits. A signal may interrupt the attach: the
 * request then fails with ECANCELED, and can be sent again.
 *	request: SITE or SITE_NEST (1 to LBRCAP_MAX_SITES times in all, which gives their indexes),
 *		 [FLAGS], [BRANCH], [ROUTE], [DEPTH], [RATE],
 *		 [COUNT], [BUFFER], [MAXACTIVE], [PIDS], [TIDS], [ANCESTOR], [COMM], [CPUS],
 *		 [ERRNOS], [DURATION], [MAX_STEPS], [SLOWER]
 *	reply:	 [LBR], [BRANCH] and [SCOPE] (absent with LBRCAP_F_NO_LBR), BUFFER, MAXACTIVE,
 *		 SITE_STATES, TIME, [HOST_IDS] (only in another PID namespace than the initial one).
 *		 If BRANCH isn't the request's, LBRCAP_F_MAY_NARROW was used.
 *
 * LBRCAP_CMD_STOP: detach this socket's session. There is no reply: the remaining hits follow,
 * and then LBRCAP_MSG_END. Stopping a session that has ended by itself is no error. However a
 * session ends, its probes go at once, whether or not its socket is being read.
 *
 * LBRCAP_CMD_SELFTEST: probe a function of the module's own on every online CPU, and compare
 * the history with its known path. BRANCH must be "any" or "cond".
 *	request: ROUTE (kprobe, ftrace or breakpoint), AT (entry, offset or return), [BRANCH]
 *	reply:	 LBR, BRANCH, SELFTESTS, SNAPSHOT
 *
 * LBRCAP_CMD_AWAIT: when a module of this name next loads, send LBRCAP_MSG_LOADING, and hold the
 * load up before its init function until this socket is closed, or for LBRCAP_MAX_HOLD seconds.
 * Meanwhile its symbols are in /proc/kallsyms, and a session on another socket can probe them.
 *	request: MODULE
 *	reply:	 nothing
 *
 * LBRCAP_MSG_REFUSED: REASON, TEXT, [INDEX] (of the site at fault)
 * LBRCAP_MSG_HITS: HITS (which may be empty), [LOSSES]. A session's hits, losses and detached
 *	sites arrive in time order. While the socket is full, hits wait in the session's rings.
 *	Each hit that the totals count as lost is in one loss.
 * LBRCAP_MSG_PATH: INDEX (the path's number), STEPS. The next part of a stepped call's path. All
 *	its parts come before its hit.
 * LBRCAP_MSG_DETACHED: INDEX, REASON, TEXT, TIME. The module has detached one site.
 * LBRCAP_MSG_WIDENED: SCOPE, REASON. The scope has grown, because a wanted hit came where the LBR
 *	was off (NO_LBR) or, on AMD, because lbrcap has another user (LBR_BUSY).
 * LBRCAP_MSG_END: TOTALS, SITE_TOTALS, [STEP_TOTALS], [BAD_POINTERS], [REASON]. The session's last
 *	message: it was stopped, has reached COUNT or DURATION, or has no site left; or, with the
 *	reason NO_TASK, no task. Its probes are gone.
 * LBRCAP_MSG_LOADING: TIME. The module of LBRCAP_CMD_AWAIT has come.
 *
 * perf
 * ====
 *
 * attr.config1 ("addr") is the address to probe, and attr.config holds the LBRCAP_PERF_* fields.
 * attr.config2 ("exits") may hold a return probe's exits, as in struct lbrcap_site: up to four
 * 16-bit offsets from the address, each plus one, starting at bit 0.
 */
#ifndef _UAPI_LINUX_LBRCAP_H
#define _UAPI_LINUX_LBRCAP_H

#include <linux/types.h>

#define LBRCAP_GENL_NAME    "lbrcap"
#define LBRCAP_GENL_VERSION 1

#define LBRCAP_MAX_MESSAGE   65536
#define LBRCAP_MAX_SESSIONS  16
#define LBRCAP_MAX_SITES     1024 /* in a session */
#define LBRCAP_MAX_PROBES    4096 /* of all sessions and perf events together */
#define LBRCAP_MAX_EXITS     4
#define LBRCAP_MAX_IDS	     16 /* in PIDS, and in TIDS */
#define LBRCAP_MAX_CPUS	     8192
#define LBRCAP_MAX_ERRNO     4095
#define LBRCAP_MAX_DEPTH     64
#define LBRCAP_MAX_STACK     64
#define LBRCAP_MAX_INSTANCES 262144 /* a session's return sites times its MAXACTIVE */
#define LBRCAP_MIN_BUFFER    (16 << 10)
#define LBRCAP_MAX_MEMORY    (1 << 30) /* all rings together; also at most a quarter of RAM */
#define LBRCAP_NR_ARGS	     6
#define LBRCAP_COMM_LEN	     16
#define LBRCAP_DEFAULT_RATE  10000
#define LBRCAP_DEFAULT_STEPS 500000
#define LBRCAP_MAX_STEPS     5000000
#define LBRCAP_MAX_STRING    256 /* with its NUL */
#define LBRCAP_NR_REGISTERS  16
#define LBRCAP_MAX_NAME	     96 /* of a tracepoint, with its NUL */
#define LBRCAP_MAX_OPS	     128
#define LBRCAP_MAX_TEXT	     1024 /* of a condition's strings together */
#define LBRCAP_NR_SLOTS	     8
#define LBRCAP_MAX_THUNKS    4
#define LBRCAP_MAX_HOLD	     20
#define LBRCAP_MODULE_LEN    56 /* of a name, with its NUL */

enum lbrcap_cmd {
	LBRCAP_CMD_UNSPEC,
	LBRCAP_CMD_INFO,
	LBRCAP_CMD_START,
	LBRCAP_CMD_STOP,
	LBRCAP_CMD_SELFTEST,
	LBRCAP_MSG_REFUSED,
	LBRCAP_MSG_HITS,
	LBRCAP_MSG_DETACHED,
	LBRCAP_MSG_END,
	LBRCAP_MSG_PATH,
	LBRCAP_MSG_WIDENED,
	LBRCAP_CMD_AWAIT,
	LBRCAP_MSG_LOADING,
	__LBRCAP_CMD_MAX
};

/* An array of structures has a fixed stride: further fields will come in a new attribute. */
enum lbrcap_attr {
	LBRCAP_A_UNSPEC,
	LBRCAP_A_SITE,	    /* struct lbrcap_site; its place among the others is its index */
	LBRCAP_A_FLAGS,	    /* u32, LBRCAP_F_* */
	LBRCAP_A_BRANCH,    /* u32, PERF_SAMPLE_BRANCH_* types and levels; default ANY | KERNEL */
	LBRCAP_A_ROUTE,	    /* u32, enum lbrcap_route */
	LBRCAP_A_DEPTH,	    /* u32, read only this many useful entries; from 1 */
	LBRCAP_A_RATE,	    /* u32, snapshots a second for each CPU; 0: no limit and no guard */
	LBRCAP_A_COUNT,	    /* u64, end after this many hits; from 1 */
	LBRCAP_A_BUFFER,    /* u32, bytes in each CPU's ring; rounded up to a power of two */
	LBRCAP_A_MAXACTIVE, /* u32, calls in flight for each kretprobe; from 1 */
	LBRCAP_A_PIDS,	    /* u32[], keep hits of these processes... */
	LBRCAP_A_TIDS,	    /* u32[], ...or of these threads */
	LBRCAP_A_ANCESTOR,  /* u32, keep hits of this process's descendants, from their exec */
	LBRCAP_A_COMM,	    /* string, keep hits of tasks with this name */
	LBRCAP_A_CPUS,	    /* u8[], keep hits on CPU n if bit n % 8 of byte n / 8 is set */
	LBRCAP_A_ERRNOS,   /* u16[], with LBRCAP_F_ERRORS: only these errors, as positive numbers */
	LBRCAP_A_AT,	   /* u32, enum lbrcap_at */
	LBRCAP_A_RELEASE,  /* string, the module's release */
	LBRCAP_A_SESSIONS, /* u32 */
	LBRCAP_A_FOREIGN_CPUS, /* u32, the CPUs on which someone else has the LBR on */
	LBRCAP_A_LBR,	       /* struct lbrcap_lbr */
	LBRCAP_A_SITE_STATES,  /* struct lbrcap_site_state[], by index */
	LBRCAP_A_SELFTESTS,    /* struct lbrcap_selftest[] */
	LBRCAP_A_REASON,       /* u32, enum lbrcap_reason */
	LBRCAP_A_TEXT,	       /* string, the reason in words */
	LBRCAP_A_INDEX,	       /* u32 */
	LBRCAP_A_HITS,	       /* records that start with struct lbrcap_hit, back to back */
	LBRCAP_A_TOTALS,       /* struct lbrcap_totals */
	LBRCAP_A_SITE_TOTALS,  /* struct lbrcap_site_totals[], by index */
	LBRCAP_A_DURATION,     /* u64, end this many nanoseconds after the reply; from 1 */
	LBRCAP_A_TIME,	       /* u64, CLOCK_MONOTONIC in nanoseconds */
	LBRCAP_A_LOSSES,       /* struct lbrcap_loss[], oldest first */
	LBRCAP_A_SITE_NEST,    /* nested: SITE, [ROUTE], and those marked "a site's" */
	LBRCAP_A_MAX_STEPS,    /* u32, of one stepped call */
	LBRCAP_A_STRINGS,      /* a site's u32, bit n: copy the string that argument n points to */
	LBRCAP_A_STEPS,	       /* whole struct lbrcap_step, each with its words */
	LBRCAP_A_STEP_TOTALS,  /* struct lbrcap_step_totals */
	LBRCAP_A_TRACEPOINT,   /* a site's string: the tracepoint's name, without its system */
	LBRCAP_A_WATCH_SIZE,   /* a site's u32, with WRITE or ACCESS: 1, 2, 4 or 8 aligned bytes */
	LBRCAP_A_WHERE,	       /* a site's struct lbrcap_op[]: keep the hits for which it holds */
	LBRCAP_A_WHERE_TEXT,   /* a site's strings for LBRCAP_OP_STRING, back to back */
	LBRCAP_A_SLOWER,       /* u64, keep the returns of calls that took this many ns; from 1 */
	LBRCAP_A_BAD_POINTERS, /* u64, the filtered hits whose condition couldn't read memory */
	LBRCAP_A_SCOPE,	       /* u32, enum lbrcap_scope */
	LBRCAP_A_SNAPSHOT,     /* struct lbrcap_snapshot */
	LBRCAP_A_HOST_IDS,     /* u32[], the numbers that hits have for PIDS, and then for TIDS */
	LBRCAP_A_MODULE,       /* string, with underscores for dashes */
	__LBRCAP_A_MAX
};

#define LBRCAP_F_ARGS		(1U << 0) /* add the argument registers; a return has its entry's */
#define LBRCAP_F_STACK		(1U << 1) /* add the kernel stack */
#define LBRCAP_F_NO_LBR		(1U << 2) /* leave the LBR alone: hits have no branches */
#define LBRCAP_F_ERRORS		(1U << 3) /* keep only the returns that fail */
#define LBRCAP_F_MAY_NARROW	(1U << 4) /* use "cond" if "any" would leave under half of the LBR */
#define LBRCAP_F_END_WITH_TASKS (1U << 5) /* end once all of PIDS and TIDS have exited */

/* Where a session has the LBR on, and so whose context switches it slows. */
enum lbrcap_scope {
	LBRCAP_SCOPE_MACHINE,
	LBRCAP_SCOPE_CPUS,  /* those of LBRCAP_A_CPUS */
	LBRCAP_SCOPE_TASKS, /* those of PIDS, TIDS or ANCESTOR */
};

/* The way from the probed instruction to the code that freezes the LBR. */
enum lbrcap_route {
	LBRCAP_ROUTE_AUTO,
	LBRCAP_ROUTE_KPROBE,	 /* anywhere; a kretprobe for a return */
	LBRCAP_ROUTE_FTRACE,	 /* entries only */
	LBRCAP_ROUTE_BREAKPOINT, /* four addresses in all; a return needs exits, and has no args */
	LBRCAP_ROUTE_STEP,	 /* returns only, with LBRCAP_F_NO_LBR; not for perf */
	LBRCAP_ROUTE_TRACEPOINT, /* for those alone */
	__LBRCAP_ROUTE_MAX
};

enum lbrcap_at {
	LBRCAP_AT_ENTRY,
	LBRCAP_AT_OFFSET,
	LBRCAP_AT_RETURN,
	LBRCAP_AT_TRACEPOINT,
	LBRCAP_AT_WRITE,
	LBRCAP_AT_ACCESS,
	__LBRCAP_AT_MAX
};

/* Why a request or a site was refused, or a site detached. The errno is the request's. */
enum lbrcap_reason {
	LBRCAP_REASON_NONE,
	LBRCAP_REASON_FAILED,	   /* any: a call into the kernel failed; see TEXT */
	LBRCAP_REASON_MALFORMED,   /* EINVAL */
	LBRCAP_REASON_VERSION,	   /* EPROTONOSUPPORT: another version, or an unknown attribute */
	LBRCAP_REASON_PERMISSION,  /* EPERM */
	LBRCAP_REASON_LOCKDOWN,	   /* EPERM */
	LBRCAP_REASON_STATE,	   /* EALREADY, ENOENT: the socket has a session, or has none */
	LBRCAP_REASON_LIMIT,	   /* E2BIG, EMFILE, ENOMEM: one of the LBRCAP_MAX_* */
	LBRCAP_REASON_NO_TASK,	   /* ESRCH */
	LBRCAP_REASON_NO_LBR,	   /* EOPNOTSUPP: perf has no LBR here */
	LBRCAP_REASON_UNKNOWN_LBR, /* EOPNOTSUPP: it has one that lbrcap can't read */
	LBRCAP_REASON_BAD_FILTER,  /* EOPNOTSUPP */
	LBRCAP_REASON_FILTER_BUSY, /* EBUSY: another lbrcap user has set another filter */
	LBRCAP_REASON_LBR_BUSY,	   /* EBUSY: another perf event holds the LBR */
	LBRCAP_REASON_NOT_TEXT,	   /* EFAULT: the address is in no kernel function */
	LBRCAP_REASON_NOT_ENTRY,   /* EINVAL: a return probe needs a function's entry */
	LBRCAP_REASON_MID_INSN,	   /* EILSEQ: the address is inside an instruction */
	LBRCAP_REASON_FORBIDDEN,   /* EINVAL: a probe there isn't safe */
	LBRCAP_REASON_NO_ROUTE,	   /* EOPNOTSUPP: the route doesn't reach this site, or work here */
	LBRCAP_REASON_NO_BREAKPOINT, /* ENOSPC: the debug registers are taken */
	LBRCAP_REASON_UNLOADED,	     /* the site's module has gone */
	LBRCAP_REASON_OVERLOAD,	     /* the probes took over a quarter of a CPU for two seconds */
	LBRCAP_REASON_LIVEPATCH,     /* a new live patch may bypass the site's exits */
	LBRCAP_REASON_DISARMED,	     /* someone has turned ftrace or kprobes off */
	LBRCAP_REASON_SHADOWED, /* EBUSY: a kprobe runs the breakpoint's instruction elsewhere */
	LBRCAP_REASON_NO_TRACEPOINT, /* ENOENT: none has that name, or several have */
	LBRCAP_REASON_INIT_OVER,     /* the site was in init code, which its module has run */
	__LBRCAP_REASON_MAX
};

#define LBRCAP_SITE_RETURN   (1U << 0)
#define LBRCAP_SITE_OPTIONAL (1U << 1) /* if it is refused, go on; one site has to attach */
/* The type of the result. Without these, -4095 to -1 in either width is an error. */
#define LBRCAP_SITE_INT	 (1U << 2)
#define LBRCAP_SITE_LONG (1U << 3) /* or a pointer */

#define LBRCAP_SITE_SYSCALL (1U << 4) /* its arguments are those of the task's system call */

/* Sites that are no instruction. Like a tracepoint, they have no flag but this and OPTIONAL. */
#define LBRCAP_SITE_WRITE  (1U << 5) /* the address is memory, and each write is a hit */
#define LBRCAP_SITE_ACCESS (1U << 6) /* each read too */
#define LBRCAP_SITE_WARN   (1U << 7) /* each WARN that is reported, with __warn()'s arguments */

/*
 * @exits lets a return probe use breakpoints. It lists every return instruction (or jump to a
 * return thunk) of the function, and is empty if the function can leave in any other way.
 */
struct lbrcap_site {
	__u64 addr;
	__u32 flags;
	__u32 nr_exits;
	__u64 exits[LBRCAP_MAX_EXITS];
};

/* An operation changes its slot, and some read the next slot too. All slots begin as 0. */
enum lbrcap_op_code {
	LBRCAP_OP_CONSTANT, /* @operand */
	LBRCAP_OP_ARGUMENT, /* number @operand, from 0; a return has its entry's */
	LBRCAP_OP_VALUE,    /* a return's result, or the memory that is watched */
	LBRCAP_OP_LOAD,	    /* the @bits, in whole bytes, at the slot plus @operand */
	LBRCAP_OP_FIELD,    /* @bits of the slot from bit @operand on, extended by @is_signed */
	LBRCAP_OP_WIDEN,    /* the slot as an int, if its upper half is 0 */
	LBRCAP_OP_OFFSET,   /* the slot plus @operand */
	LBRCAP_OP_AND,	    /* bitwise, with the next */
	LBRCAP_OP_COMPARE,  /* whether @operand has the outcome against the next, by @is_signed */
	LBRCAP_OP_STRING,   /* whether it points to the string at @operand in WHERE_TEXT */
	LBRCAP_OP_SKIP_IF_FALSE, /* over the next @operand operations, if the slot is 0 */
	LBRCAP_OP_SKIP_IF_TRUE,
};

#define LBRCAP_LESS    (1U << 0)
#define LBRCAP_EQUAL   (1U << 1)
#define LBRCAP_GREATER (1U << 2)

/* A condition holds if slot 0 isn't 0 after its last operation. */
struct lbrcap_op {
	__u64 operand;
	__u8 code;
	__u8 slot;
	__u8 bits;
	__u8 is_signed;
	__u32 reserved; /* 0 */
};

struct lbrcap_site_state {
	__u8 reason; /* LBRCAP_REASON_NONE if it is attached */
	__u8 route;
	__u8 wasted; /* by this route in the self-test */
	__u8 reserved;
};

enum lbrcap_lbr_kind {
	LBRCAP_LBR_INTEL = 1, /* model-specific, in @format */
	LBRCAP_LBR_INTEL_ARCH,
	LBRCAP_LBR_AMD_V2,
};

/* The fields of struct lbrcap_branch that this CPU fills in. */
#define LBRCAP_CAP_MISPREDICT (1U << 0)
#define LBRCAP_CAP_CYCLES     (1U << 1)
#define LBRCAP_CAP_TYPE	      (1U << 2)
#define LBRCAP_CAP_TSX	      (1U << 3)

struct lbrcap_lbr {
	__u8 kind;
	__u8 format;
	__u16 depth;
	__u32 caps;
};

/* Bits without a name here, or without their LBRCAP_CAP_*, may hold anything. */
#define LBRCAP_BRANCH_MISPREDICTED (1U << 31)
#define LBRCAP_BRANCH_IN_TX	   (1U << 30)
#define LBRCAP_BRANCH_ABORT	   (1U << 29)
#define LBRCAP_BRANCH_TYPE(flags)  (((flags) >> 24) & 0xf)

/* Higher values are other branches: system calls, interrupts and the returns from them. */
enum lbrcap_branch_type {
	LBRCAP_TYPE_COND,
	LBRCAP_TYPE_IND_JUMP,
	LBRCAP_TYPE_JUMP,
	LBRCAP_TYPE_IND_CALL,
	LBRCAP_TYPE_CALL,
	LBRCAP_TYPE_RETURN,
};

struct lbrcap_branch {
	__u64 from; /* all ones where the CPU hides a source in user space */
	__u64 to;
	__u16 cycles; /* since the branch before; 0 if unknown */
	__u16 reserved;
	__u32 flags;
};

/* A hit with one of the first three has no branches. */
#define LBRCAP_HIT_STALE     (1U << 0) /* the LBR was off, frozen or set up by someone else */
#define LBRCAP_HIT_DISTURBED (1U << 1) /* it moved during the capture */
#define LBRCAP_HIT_EXHAUSTED (1U << 2) /* the capture path used it all */
#define LBRCAP_HIT_CUT	     (1U << 3) /* it begins after an earlier hit, an NMI or a gap */
#define LBRCAP_HIT_SHARED    (1U << 4) /* with DISTURBED: another tracer is on the same site */
#define LBRCAP_HIT_STEPPED   (1U << 5) /* a struct lbrcap_stepping follows the structure */
#define LBRCAP_HIT_DETAILED  (1U << 6) /* or else a struct lbrcap_details may */

/*
 * At @header_size follow @nr_branches struct lbrcap_branch, newest first; @nr_args __u64; and
 * @nr_stack __u64, innermost first. The next record starts at @size, a multiple of 8.
 */
struct lbrcap_hit {
	__u16 size;
	__u16 header_size;
	__u16 site; /* its index */
	__u16 flags;
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u64 ip;      /* the instruction at which the history ends; 0 if unknown */
	__u64 retval;  /* the result register, at a return */
	__u32 cpu;
	__u32 pid; /* in the initial PID namespace, like @tid */
	__u32 tid;
	__u8 wasted; /* entries that the capture path used */
	__u8 nr_branches;
	__u8 nr_args;
	__u8 nr_stack;
	char comm[LBRCAP_COMM_LEN]; /* any bytes, up to a NUL or the end */
};

/* Its strings follow, as those of a struct lbrcap_stepping do. */
struct lbrcap_details {
	__u64 value;	   /* of watched memory, after the access */
	__u64 old_value;   /* at the hit before, or when the watch began */
	__u64 duration_ns; /* of the call, with LBRCAP_A_SLOWER */
	__u8 strings;	   /* those of LBRCAP_A_STRINGS that could be read */
	__u8 reserved[7];
};

/* Why a call ran on unstepped. */
enum lbrcap_stop {
	LBRCAP_STOP_NONE,
	LBRCAP_STOP_STEPS,
	LBRCAP_STOP_TIME,
	LBRCAP_STOP_ROOM,   /* for its path */
	LBRCAP_STOP_UNSAFE, /* its calls were nested too deep, or it came to a jprobe */
	__LBRCAP_STOP_MAX
};

/* Its strings follow, within the hit's @header_size. A long one is cut to LBRCAP_MAX_STRING. */
struct lbrcap_stepping {
	__u32 path; /* its number */
	__u32 size; /* of that, in bytes */
	__u32 steps;
	__u8 stop;    /* enum lbrcap_stop */
	__u8 strings; /* those of LBRCAP_A_STRINGS that could be read */
	__u16 reserved;
	__u64 time_ns; /* spent on the steps */
};

#define LBRCAP_STEP_JUMPED (1U << 0) /* by a branch, or to the fix-up of a fault */
#define LBRCAP_STEP_SKIPPED                                                  \
	(1U << 1) /* with JUMPED: from here to a return, nothing was stepped \
		   */
/* The CPU's flags before the instruction. */
#define LBRCAP_STEP_CARRY    (1U << 2)
#define LBRCAP_STEP_ZERO     (1U << 3)
#define LBRCAP_STEP_SIGN     (1U << 4)
#define LBRCAP_STEP_OVERFLOW (1U << 5)
#define LBRCAP_STEP_PARITY   (1U << 6)

/*
 * An instruction that has jumped, changed a register or used the flags; the code tells the others.
 * It lies @run bytes after the last entry's target, or after that entry's instruction if it has
 * none. Words of 64 bits follow, unpadded: the target if it has jumped, then each changed
 * register's value. A path's first entry has only a target and every register. Its last, unless it
 * was stopped, leaves the function.
 */
struct lbrcap_step {
	__u16 changed; /* bit n: the register that is encoded as n */
	__u8 run;
	__u8 flags;
};

/* Of the calls that have returned, whether or not they were delivered. */
struct lbrcap_step_totals {
	__u64 steps;
	__u64 time_ns;
};

/* Hits that one CPU has lost, with no delivered hit of that CPU between them. */
struct lbrcap_loss {
	__u64 time_ns; /* of the first if the ring was full; else when the loss was noticed */
	__u64 count;
	__u32 cpu;
	__u32 offset; /* its place in the message: this many bytes of HITS come before it */
};

/* hits = delivered + filtered + throttled + lost */
struct lbrcap_totals {
	__u64 hits;
	__u64 delivered;
	__u64 filtered;
	__u64 throttled;
	__u64 lost;   /* the ring was full, or the hit came where it can't be recorded */
	__u64 missed; /* skipped by the kernel's kprobes or the stepper; not among @hits */
};

struct lbrcap_site_totals {
	__u64 hits;
	__u64 delivered;
	__u64 missed;
};

enum lbrcap_verdict {
	LBRCAP_VERDICT_RIGHT,
	LBRCAP_VERDICT_FLAGGED, /* see @flags */
	LBRCAP_VERDICT_WRONG,
	LBRCAP_VERDICT_NO_HIT,
};

struct lbrcap_selftest {
	__u16 cpu;
	__u8 verdict;
	__u8 flags; /* LBRCAP_HIT_* */
	__u8 wasted;
	__u8 kept;
};

/* One hit of the self-test: the whole LBR, and all else that went into trimming it. */
struct lbrcap_snapshot {
	__u64 ip; /* of the probe; 0 if the function has returned */
	__u64 returned_to;
	__u64 function, function_size;
	__u64 thunks[LBRCAP_MAX_THUNKS]; /* the targets within a return thunk, or 0 */
	__u32 cycles;			 /* of the TSC, that such a hit adds to a call */
	__u16 cpu;
	__u8 stopped_by_debug;
	__u8 nr_branches;
	struct lbrcap_branch branches[LBRCAP_MAX_DEPTH];
};

/* attr.config; other bits are refused. The names are the terms in the PMU's format/ folder. */
#define LBRCAP_PERF_RETPROBE	(1ULL << 0) /* "retprobe" */
#define LBRCAP_PERF_ERRORS	(1ULL << 1) /* "errors": only the returns that fail */
#define LBRCAP_PERF_ROUTE_SHIFT 4	    /* "route": enum lbrcap_route */
#define LBRCAP_PERF_ROUTE_MASK	(0xfULL << LBRCAP_PERF_ROUTE_SHIFT)
#define LBRCAP_PERF_ERRNO_SHIFT 16 /* "errno": only the returns that fail with this error */
#define LBRCAP_PERF_ERRNO_MASK	(0xfffULL << LBRCAP_PERF_ERRNO_SHIFT)

#endif /* _UAPI_LINUX_LBRCAP_H */
