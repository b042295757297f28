/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that "insmod lbrcap.ko crash=1" prints, which docs/crashes.md specifies. */
#ifndef LBRCAP_CRASHLOG_REPORT_H
#define LBRCAP_CRASHLOG_REPORT_H

#include "model/hit.h"

#define REPORT_PREFIX "lbrcap:"

/* An address, as the kernel has named it. */
struct logged_place {
	u64 addr;
	u32 offset, size; /* 0 if it is in no function */
	char name[256], module[64];
};

struct report_line {
	u64 id;	  /* of its report */
	u32 load; /* the same for all reports between an insmod and its rmmod */
	enum {
		LINE_HEADER,
		LINE_END,
		LINE_BRANCH,
	} kind;
	/* A header's. */
	enum site_at at;
	struct lbrcap_hit head;
	char release[65];
	/* The others'. */
	unsigned int age;
	struct logged_place places[2]; /* the end; or from and to */
};

/* @text is what follows the prefix. Spaces may be missing, and anything may follow. */
bool report_parse(struct report_line *line, const char *text);

#endif
