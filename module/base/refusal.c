// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "base/refusal.h"

void refusal_set(struct refusal *why, enum lbrcap_reason reason, const char *fmt, ...)
{
	va_list args;

	why->reason = reason;
	va_start(args, fmt);
	vsnprintf(why->text, sizeof(why->text), fmt, args);
	va_end(args);
}
