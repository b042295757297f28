// SPDX-License-Identifier: GPL-2.0
/* 6.1 rejects all attributes of a newer command that has no policy. */
#include <net/genetlink.h>

const size_t test = offsetof(struct genl_family, resv_start_op);
