/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A condition on a hit's values: a list of struct lbrcap_op, checked once and then only run. It
 * touches nothing but peek(), so a fuzzer on the host can give it any list.
 */
#ifndef LBRCAP_FILTER_WHERE_H
#define LBRCAP_FILTER_WHERE_H

#include <uapi/linux/lbrcap.h>

struct where {
	unsigned int nr_ops, text_size;
	const char *text; /* the strings that it compares with */
	const struct lbrcap_op *ops;
};

enum where_verdict {
	WHERE_FALSE,
	WHERE_TRUE,
	WHERE_BAD_POINTER,
};

/* The index of the first operation that is malformed, or -1. */
int where_find_fault(const struct where *where);
bool where_uses(const struct where *where, enum lbrcap_op_code code);

/* In a hit where kernel functions may be called. @value is the result, or what is watched. */
enum where_verdict where_run(const struct where *where, const u64 *args, u64 value);

#endif
