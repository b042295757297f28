// SPDX-License-Identifier: GPL-2.0
/* A tracepoint: the kernel calls the handler, from any of the places that name it. */
#include "capture/capture.h"
#include "capture/cpu.h"
#include "compat/tracepoint.h"
#include "trigger/trigger.h"

/* One handler serves every prototype, since the first six arguments are in registers or nowhere. */
static void tracepoint_handle(void *probe, u64 arg1, u64 arg2, u64 arg3, u64 arg4, u64 arg5,
			      u64 arg6)
{
	u64 args[LBRCAP_NR_ARGS] = { arg1, arg2, arg3, arg4, arg5, arg6 };
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	hit.probe = probe;
	hit.regs = NULL;
	hit.args = args;
	hit.ip = hit.way_out = _RET_IP_;
	hit.ip_follows_call = true;
	capture_hit(&hit);
}

/* Under a narrow filter, nothing would part an earlier handler's branches from the program's. */
static bool tracepoint_suits(const struct probe *probe, const struct probe_config *config)
{
	return KERNEL_ORDERS_TRACEPOINT_PROBES || !config->needs_history ||
	       !branch_filter_is_narrow(branch_filter);
}

static int tracepoint_admit(const struct site *site, const struct probe_config *config,
			    struct refusal *why)
{
	if (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))
		return refuse(why, NO_ROUTE, -EOPNOTSUPP,
			      "this kernel checks the type of each handler, and lbrcap knows none");
	if (!tracepoint_suits(NULL, config))
		return refuse(why, BAD_FILTER, -EOPNOTSUPP,
			      "on this kernel a tracepoint needs the filter \"any\"");
	return 0;
}

static int tracepoint_attach(struct probe *probe, struct refusal *why)
{
	struct site *site = &probe->site;
	int err = tracepoint_add_first(tracepoint_key(site->addr, site->name), tracepoint_handle,
				       probe);

	if (err)
		return refuse(why, FAILED, err, "the kernel refused a tracepoint (error %d)", err);
	return 0;
}

static void tracepoint_detach(struct list_head *probes)
{
	tracepoint_synchronize_unregister();
}

/* Before any yield, during which the tracepoint's module could go. */
static void tracepoint_retire(struct probe *probe)
{
	struct site *site = &probe->site;

	tracepoint_remove(tracepoint_key(site->addr, site->name), tracepoint_handle, probe);
}

const struct trigger_ops tracepoint_trigger = {
	.route = LBRCAP_ROUTE_TRACEPOINT,
	.name = "tracepoint",
	.kinds = BIT(LBRCAP_AT_TRACEPOINT),
	.size = sizeof(struct probe),
	.needs_no_test = true,
	.admit = tracepoint_admit,
	.suits = tracepoint_suits,
	.attach = tracepoint_attach,
	.retire = tracepoint_retire,
	.detach = tracepoint_detach,
};
