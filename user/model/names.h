/* SPDX-License-Identifier: GPL-2.0 */
/* The words for the numbers of the kernel's and the module's interfaces. */
#ifndef LBRCAP_MODEL_NAMES_H
#define LBRCAP_MODEL_NAMES_H

#include <linux/lbrcap.h>

#include "base/buf.h"

/* PERF_SAMPLE_BRANCH_*, of which old kernel headers lack some. */
#define BRANCH_USER	(1U << 0)
#define BRANCH_KERNEL	(1U << 1)
#define BRANCH_ANY	(1U << 3)
#define BRANCH_ANY_CALL (1U << 4)
#define BRANCH_ANY_RET	(1U << 5)
#define BRANCH_IND_CALL (1U << 6)
#define BRANCH_COND	(1U << 10)
#define BRANCH_IND_JUMP (1U << 12)
#define BRANCH_CALL	(1U << 13)
#define BRANCH_LEVELS	(BRANCH_USER | BRANCH_KERNEL)

/* The bit for a word of "perf record -j", or 0. */
u32 branch_by_name(const char *name);
/* Adds the types in a filter, such as "any_call,cond". */
void buf_branch_types(struct buf *buf, u32 branch);

/* "EINVAL", or NULL for an error without a name. */
const char *errno_name(unsigned int error);
unsigned int errno_by_name(const char *name); /* 0 if unknown */

const char *route_name(unsigned int route);
const char *detach_reason_name(unsigned int reason);
/* Adds "intel-format-5", "intel-arch", "amd-v2" or "none". */
void buf_lbr_name(struct buf *buf, const struct lbrcap_lbr *lbr);

#endif
