// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>

#include "trigger/trigger.h"

const struct trigger_ops *const triggers[TRIGGERS_MAX] = {
	IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS) ? &ftrace_trigger : NULL,
	&breakpoint_trigger,
	IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS) ? &return_address_trigger : NULL,
	&kprobe_trigger,
	&kretprobe_trigger,
	IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS) ? &step_trigger : NULL,
	&tracepoint_trigger,
	&watch_trigger,
};

const struct trigger_ops *trigger_for(enum lbrcap_route route, enum lbrcap_at at,
				      struct refusal *why)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(triggers); i++)
		if (triggers[i] && triggers[i]->route == route && triggers[i]->kinds & BIT(at))
			return triggers[i];
	if (route == LBRCAP_ROUTE_TRACEPOINT || !(KINDS_IN_CODE & BIT(at)))
		return ERR_PTR(refuse(why, NO_ROUTE, -EOPNOTSUPP,
				      "that route doesn't lead to such a site"));
	return ERR_PTR(refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "this kernel was built without CONFIG_DYNAMIC_FTRACE_WITH_REGS"));
}
