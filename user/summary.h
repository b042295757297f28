/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_SUMMARY_H
#define LBRCAP_SUMMARY_H

#include "report.h"
static inline struct summary *summary_new(struct trace *t, struct places *p)
{
	die("--summary isn't in this build");
}
static inline void summary_add(struct summary *s, const struct hit *h)
{
}
static inline void summary_dot(struct summary *s, struct output *o)
{
}
static inline void summary_json(struct summary *s, struct output *o)
{
}
static inline void summary_text(struct summary *s, struct output *o)
{
}
static inline void summary_free(struct summary *s)
{
}

#endif
