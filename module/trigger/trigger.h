/* SPDX-License-Identifier: GPL-2.0 */
/* The triggers. Each is one file with one struct trigger_ops, and has a row in trigger.c. */
#ifndef LBRCAP_TRIGGER_TRIGGER_H
#define LBRCAP_TRIGGER_TRIGGER_H

#include "probe/probe.h"

#define TRIGGERS_MAX  8
#define KINDS_IN_CODE (BIT(LBRCAP_AT_ENTRY) | BIT(LBRCAP_AT_OFFSET) | BIT(LBRCAP_AT_RETURN))

extern const struct trigger_ops breakpoint_trigger, ftrace_trigger, kprobe_trigger,
	kretprobe_trigger, return_address_trigger, step_trigger, tracepoint_trigger, watch_trigger;

/* In the order in which "auto" prefers them among equals. NULL where this kernel lacks one. */
extern const struct trigger_ops *const triggers[TRIGGERS_MAX];

/* The one that a route other than "auto" means at such a site, or an error. */
const struct trigger_ops *trigger_for(enum lbrcap_route route, enum lbrcap_at at,
				      struct refusal *why);

/* Whether that trigger has its debug register. Under the probe lock. */
bool return_address_is_in_use(void);

#endif
