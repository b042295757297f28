/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an architectural LBR with one instruction, XSAVES, in place of 96 MSR reads. */
#ifndef LBRCAP_X86_LBR_XSAVE_H
#define LBRCAP_X86_LBR_XSAVE_H

#include <uapi/linux/lbrcap.h>

/* May sleep. Once the LBR is taken, and once no hit reads it any more. */
void lbr_xsave_begin(void);
void lbr_xsave_end(void);

/* This CPU's entries, newest first, until its next call. NULL if the MSRs have to be read. */
struct lbrcap_branch *lbr_xsave(void);

#endif
