/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Trimming: which entries of a frozen LBR are the program's own. From the newest on, it holds
 *
 *	the way in	from the probed instruction to the handler: these entries are "wasted";
 *	the history	which is wanted;
 *	the way out	of an earlier hit or NMI, perhaps, and whatever came before that.
 *
 * It touches no hardware and no per-CPU state, so a test on the host can give it arrays.
 */
#ifndef LBRCAP_CAPTURE_TRIM_H
#define LBRCAP_CAPTURE_TRIM_H

#include "arch/x86/lbr_read.h"
#include "arch/x86/text.h"
#include "capture/overhead.h"

/* The branch by which the program went on after the last visit to a probe, or NMI, on a CPU. */
struct way_out {
	unsigned long to;
	unsigned long insn;	/* of the last probe, whose trampoline is part of the way; or 0 */
	struct extent function; /* it comes from outside here; if that is empty, from an IRET */
};

/* What trimming is told about a hit. */
struct trim {
	struct lbr_reader *reader;
	unsigned int depth;
	unsigned long ip;	   /* the probed instruction; 0 if the function has returned... */
	unsigned long returned_to; /* ...to this trampoline or caller */
	struct extent function;
	struct way_out last;
	bool ip_follows_call; /* the instruction before @ip is a call of the handler */
	bool in_debug_exception;
	bool stopped_by_debug;	/* so that the LBR holds no way in */
	bool is_partly_learned; /* the self-test's way in was too long for the LBR */
	bool follows_nmi;
	bool has_user; /* the filter lets branches in user space through */
};

struct history {
	struct lbrcap_branch *branches;
	unsigned long end; /* the instruction that they lead to, or 0 */
	u8 nr;
	u8 wanted; /* 0 until the LBR has been read */
	u8 wasted;
	u8 flags; /* LBRCAP_HIT_* */
};

/* For the branch filter "any", and for any other. @history has its buffer, end and wanted set. */
void trim_any(const struct trim *trim, struct history *history);
void trim_narrow(const struct trim *trim, struct history *history);
/* After either, for a history that follows an NMI and is not in doubt. */
void trim_nmi(struct history *history, bool is_narrow);

/* The anchor is the branch by which the CPU left the program for the way in. */
static inline bool trim_is_anchor(const struct trim *trim, const struct lbrcap_branch *branch)
{
	if (trim->ip_follows_call)
		return is_call_before(branch->from, trim->ip);
	return trim->ip ? branch->from == trim->ip : branch->to == trim->returned_to;
}

static inline bool trim_is_way_out(const struct trim *trim, const struct lbrcap_branch *branch)
{
	if (branch->to != trim->last.to)
		return false;
	return trim->last.function.size ? !extent_has(&trim->last.function, branch->from) :
					  text_is_iret(branch->from);
}

/* Firmware in System Management Mode runs in ring 0 too, at addresses that look like a user's. */
static inline bool trim_is_firmware(const struct trim *trim, const struct lbrcap_branch *branch)
{
	return (s64)(branch->from | branch->to) > 0 && !trim->has_user;
}

#endif
