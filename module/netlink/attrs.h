/* SPDX-License-Identifier: GPL-2.0 */
/* The attributes of a request or a site, checked for their presence, size and range. */
#ifndef LBRCAP_NETLINK_ATTRS_H
#define LBRCAP_NETLINK_ATTRS_H

#include <net/genetlink.h>

#include "base/refusal.h"

struct attrs {
	struct nlattr *by_type[__LBRCAP_A_MAX]; /* of those that repeat, the first */
	struct nlattr *first;
	int size;
	unsigned int nr_sites;
};

int attrs_parse_request(struct attrs *attrs, const struct genl_info *info, struct refusal *why);
/* Takes either form of a site: the bare structure, or a nest that holds one. */
int attrs_parse_site(struct attrs *attrs, struct nlattr *site, struct refusal *why);

static inline bool attr_is_site(const struct nlattr *attr)
{
	return nla_type(attr) == LBRCAP_A_SITE || nla_type(attr) == LBRCAP_A_SITE_NEST;
}

static inline u32 attrs_u32(const struct attrs *attrs, enum lbrcap_attr type, u32 fallback)
{
	return attrs->by_type[type] ? nla_get_u32(attrs->by_type[type]) : fallback;
}

static inline u64 attrs_u64(const struct attrs *attrs, enum lbrcap_attr type, u64 fallback)
{
	return attrs->by_type[type] ? nla_get_u64(attrs->by_type[type]) : fallback;
}

#endif
