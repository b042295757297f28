/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_COMPAT_GENETLINK_H
#define LBRCAP_COMPAT_GENETLINK_H

#include <net/genetlink.h>

/* Lets the commands below @end check their own attributes. */
static inline void genl_leave_attributes_to(struct genl_family *family, u8 end)
{
#ifdef HAVE_GENL_RESV_START_OP
	family->resv_start_op = end;
#endif
}

#endif
