/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_RECORDING_H
#define LBRCAP_RECORDING_H

#include "report.h"
static inline struct recorder *recorder_open(const struct options *o)
{
	die("--write isn't in this build");
}
static inline int replay_run(const struct options *o)
{
	die("--read isn't in this build");
}
static inline bool recorder_begin(struct recorder *r, struct trace *t, struct places *p)
{
	return false;
}
static inline bool recorder_hit(struct recorder *r, const struct hit *h, const void *p)
{
	return false;
}
static inline bool recorder_flush(struct recorder *r)
{
	return false;
}
static inline bool recorder_end(struct recorder *r)
{
	return false;
}
static inline void recorder_forget(struct recorder *r)
{
}
static inline void recorder_free(struct recorder *r)
{
}

#endif
