/* SPDX-License-Identifier: GPL-2.0 */
/* A netlink request whose attributes have been checked for their presence, size and range. */
#ifndef LBRCAP_REQUEST_H
#define LBRCAP_REQUEST_H

#include <net/genetlink.h>

#include "refusal.h"

struct nl_request {
	struct nlattr *attrs[__LBRCAP_A_MAX]; /* of LBRCAP_A_SITE, the first */
	unsigned int nr_sites;
};

int request_parse(struct nl_request *request, const struct genl_info *info, struct refusal *why);

/* Copies out the site after @attr, or the first if that is NULL. Returns the site's attribute. */
const struct nlattr *request_next_site(const struct nl_request *request, const struct nlattr *attr,
				       struct lbrcap_site *site);

static inline u32 request_u32(const struct nl_request *request, enum lbrcap_attr type, u32 fallback)
{
	return request->attrs[type] ? nla_get_u32(request->attrs[type]) : fallback;
}

static inline u64 request_u64(const struct nl_request *request, enum lbrcap_attr type, u64 fallback)
{
	return request->attrs[type] ? nla_get_u64(request->attrs[type]) : fallback;
}

#endif
