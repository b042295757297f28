// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's nla_policy isn't used. On old kernels it lets unknown and oversized attributes
 * pass and can't say what is wrong, and on all it lets an attribute be repeated.
 */
#include "netlink/attrs.h"

#define KNOWN_FLAGS                                                           \
	(LBRCAP_F_ARGS | LBRCAP_F_STACK | LBRCAP_F_NO_LBR | LBRCAP_F_ERRORS | \
	 LBRCAP_F_MAY_NARROW | LBRCAP_F_END_WITH_TASKS)

/* Where an attribute may stand: in a command, or in a site's nest. */
#define START	 BIT(LBRCAP_CMD_START)
#define SELFTEST BIT(LBRCAP_CMD_SELFTEST)
#define AWAIT	 BIT(LBRCAP_CMD_AWAIT)
#define IN_SITE	 BIT(LBRCAP_CMD_UNSPEC)

struct rule {
	const char *name;
	u16 allowed, required; /* in these places */
	u16 size, max_count;   /* of its elements */
	u64 min, max;	       /* of a single number */
	bool is_string;
};

#define RULE(attr, commands, ...) \
	[LBRCAP_A_##attr] = { .name = #attr, .allowed = commands, __VA_ARGS__ }
#define NUMBER(type, least, most) .size = sizeof(type), .max_count = 1, .min = least, .max = most
#define ARRAY(type, most)	  .size = sizeof(type), .max_count = most
#define STRING(most)		  ARRAY(char, most), .is_string = true

static const struct rule rules[__LBRCAP_A_MAX] = {
	RULE(SITE, START | IN_SITE, ARRAY(struct lbrcap_site, 1), .required = IN_SITE),
	RULE(SITE_NEST, START, ARRAY(u8, U16_MAX)),
	RULE(FLAGS, START, NUMBER(u32, 0, KNOWN_FLAGS)),
	RULE(BRANCH, START | SELFTEST, NUMBER(u32, 0, U32_MAX)),
	RULE(ROUTE, START | SELFTEST | IN_SITE, NUMBER(u32, 0, __LBRCAP_ROUTE_MAX - 1),
	     .required = SELFTEST),
	RULE(AT, SELFTEST, NUMBER(u32, 0, LBRCAP_AT_RETURN), .required = SELFTEST),
	RULE(DEPTH, START, NUMBER(u32, 1, U32_MAX)),
	RULE(RATE, START, NUMBER(u32, 0, U32_MAX)),
	RULE(COUNT, START, NUMBER(u64, 1, S64_MAX)),
	RULE(DURATION, START, NUMBER(u64, 1, S64_MAX)),
	RULE(BUFFER, START, NUMBER(u32, LBRCAP_MIN_BUFFER, U32_MAX)),
	RULE(MAXACTIVE, START, NUMBER(u32, 1, U32_MAX)),
	RULE(MAX_STEPS, START, NUMBER(u32, 1, LBRCAP_MAX_STEPS)),
	RULE(STRINGS, IN_SITE, NUMBER(u32, 0, BIT(LBRCAP_NR_ARGS) - 1)),
	RULE(TRACEPOINT, IN_SITE, STRING(LBRCAP_MAX_NAME)),
	RULE(WATCH_SIZE, IN_SITE, NUMBER(u32, 1, sizeof(u64))),
	RULE(WHERE, IN_SITE, ARRAY(struct lbrcap_op, LBRCAP_MAX_OPS)),
	RULE(WHERE_TEXT, IN_SITE, STRING(LBRCAP_MAX_TEXT)),
	RULE(SLOWER, START, NUMBER(u64, 1, S64_MAX)),
	RULE(ANCESTOR, START, NUMBER(u32, 1, INT_MAX)),
	RULE(PIDS, START, ARRAY(u32, LBRCAP_MAX_IDS)),
	RULE(TIDS, START, ARRAY(u32, LBRCAP_MAX_IDS)),
	RULE(COMM, START, STRING(LBRCAP_COMM_LEN)),
	RULE(CPUS, START, ARRAY(u8, LBRCAP_MAX_CPUS / 8)),
	RULE(ERRNOS, START, ARRAY(u16, LBRCAP_MAX_ERRNO)),
	RULE(MODULE, AWAIT, STRING(LBRCAP_MODULE_LEN), .required = AWAIT),
};

static int check_value(const struct rule *rule, const struct nlattr *attr, struct refusal *why)
{
	unsigned int length = nla_len(attr);
	u64 value;

	if (!length || length % rule->size || length / rule->size > rule->max_count)
		return refuse(why, MALFORMED, -EINVAL, "the attribute %s can't be %u bytes long",
			      rule->name, length);
	if (rule->is_string && ((char *)nla_data(attr))[length - 1])
		return refuse(why, MALFORMED, -EINVAL, "the attribute %s has no NUL", rule->name);
	if (!rule->max)
		return 0;

	value = rule->size == sizeof(u64) ? nla_get_u64(attr) : nla_get_u32(attr);
	if (value < rule->min || value > rule->max)
		return refuse(why, MALFORMED, -EINVAL,
			      "the attribute %s is %llu, outside %llu to %llu", rule->name, value,
			      rule->min, rule->max);
	return 0;
}

static int add_attribute(struct attrs *attrs, u16 place, struct nlattr *attr, struct refusal *why)
{
	unsigned int type = attr->nla_type;
	bool may_repeat = place == START && attr_is_site(attr);

	if (type == (LBRCAP_A_SITE_NEST | NLA_F_NESTED))
		type = LBRCAP_A_SITE_NEST;
	if (type >= ARRAY_SIZE(rules) || !(rules[type].allowed & place))
		return refuse(why, VERSION, -EPROTONOSUPPORT,
			      "lbrcap.ko " LBRCAP_RELEASE " knows no attribute %u in this request",
			      type);
	if (may_repeat && ++attrs->nr_sites > LBRCAP_MAX_SITES)
		return refuse(why, LIMIT, -E2BIG, "a session has at most %d sites",
			      LBRCAP_MAX_SITES);
	if (!attrs->by_type[type])
		attrs->by_type[type] = attr;
	else if (!may_repeat)
		return refuse(why, MALFORMED, -EINVAL, "the attribute %s is repeated",
			      rules[type].name);
	return check_value(&rules[type], attr, why);
}

static int attrs_parse(struct attrs *attrs, u16 place, struct nlattr *first, int size,
		       struct refusal *why)
{
	struct nlattr *attr;
	unsigned int type;
	int left, err;

	*attrs = (struct attrs){ .first = first, .size = size };
	nla_for_each_attr(attr, first, size, left) {
		err = add_attribute(attrs, place, attr, why);
		if (err)
			return err;
	}
	if (left > 0)
		return refuse(why, MALFORMED, -EINVAL, "the request ends in a broken attribute");

	for (type = 0; type < ARRAY_SIZE(rules); type++)
		if ((rules[type].required & place && !attrs->by_type[type]) ||
		    (type == LBRCAP_A_SITE && place == START && !attrs->nr_sites))
			return refuse(why, MALFORMED, -EINVAL, "the attribute %s is missing",
				      rules[type].name);
	return 0;
}

int attrs_parse_request(struct attrs *attrs, const struct genl_info *info, struct refusal *why)
{
	if (info->genlhdr->version != LBRCAP_GENL_VERSION)
		return refuse(why, VERSION, -EPROTONOSUPPORT,
			      "lbrcap.ko " LBRCAP_RELEASE
			      " speaks version %d of the protocol, and not %d",
			      LBRCAP_GENL_VERSION, info->genlhdr->version);
	return attrs_parse(attrs, BIT(info->genlhdr->cmd), nlmsg_attrdata(info->nlhdr, GENL_HDRLEN),
			   nlmsg_attrlen(info->nlhdr, GENL_HDRLEN), why);
}

int attrs_parse_site(struct attrs *attrs, struct nlattr *site, struct refusal *why)
{
	if (nla_type(site) == LBRCAP_A_SITE)
		return attrs_parse(attrs, IN_SITE, site, site->nla_len, why);
	return attrs_parse(attrs, IN_SITE, nla_data(site), nla_len(site), why);
}
