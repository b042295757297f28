/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_BASE_REFUSAL_H
#define LBRCAP_BASE_REFUSAL_H

#include <linux/compiler.h>
#include <uapi/linux/lbrcap.h>

/* Why a request failed, for the user. */
struct refusal {
	enum lbrcap_reason reason;
	int site; /* its index, or -1 */
	char text[160];
};

#define REFUSAL_INIT       \
	{                  \
		.site = -1 \
	}

__printf(3, 4) void refusal_set(struct refusal *why, enum lbrcap_reason reason, const char *fmt,
				...);

/* Fills in @why, and is @err. */
#define refuse(why, reason, err, ...) (refusal_set(why, LBRCAP_REASON_##reason, __VA_ARGS__), (err))
#define refuse_memory(why)	      refuse(why, FAILED, -ENOMEM, "the kernel is out of memory")

#endif
