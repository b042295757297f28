/* SPDX-License-Identifier: GPL-2.0 */
/* The words for the numbers of the kernel's and the module's interfaces. */
#ifndef LBRCAP_MODEL_NAMES_H
#define LBRCAP_MODEL_NAMES_H

#include <linux/lbrcap.h>

#include "base/buf.h"

/* "EINVAL", or NULL for an error without a name. */
const char *errno_name(unsigned int error);
unsigned int errno_by_name(const char *name); /* 0 if unknown */

const char *trigger_name(unsigned int trigger);
const char *detach_reason_name(unsigned int reason);
/* "intel-format-5", "intel-arch", "amd-v2" or "none". To be freed. */
char *lbr_name(const struct lbrcap_lbr *lbr);

#endif
