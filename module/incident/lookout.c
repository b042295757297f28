// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/peek.h"
#include "arch/x86/regs.h"
#include "incident/lookout.h"
#include "incident/snapshot.h"
#include "probe/site.h"
#include "route/choose.h"

static int lookout_find_site(const struct lookout *lookout, struct site *site, struct refusal *why)
{
	struct lbrcap_site spec = {};

	if (lookout->is_tracepoint)
		return site_init_tracepoint(site, lookout->name, why);
	spec.addr = text_function_named(lookout->name);
	if (!spec.addr)
		return refuse(why, NOT_TEXT, -ENOENT, "this kernel has no %s()", lookout->name);
	return site_init(site, &spec, lookout->route, why);
}

static int lookout_open(struct lookout *lookout, const struct probe_config *config,
			struct refusal *why)
{
	struct tap *tap = &lookout->tap;
	struct site site;
	int err;

	if (tap->probe)
		return 0;
	tap->ended = LBRCAP_REASON_NONE;
	err = lookout_find_site(lookout, &site, why)	      ?:
		      route_open_tap(tap, &site, config, why) ?:
								route_settle_tap(tap, config, why);
	if (!err && !tap->probe)
		err = tap_refuse_ended(tap, why);
	if (err)
		tap_close(tap);
	else
		tap_start(tap);
	return err;
}

int lookouts_get(struct lookouts *lookouts, bool is_resident, struct refusal *why)
{
	struct probe_config config = { .needs_history = lookouts->need_history,
				       .spares_breakpoints = is_resident };
	struct lookout *lookout;
	bool has_any = false;
	int err = 0;

	if (lookouts->need_history && snapshots_init())
		return refuse_memory(why);
	lookouts->users++;
	for (lookout = lookouts->all; lookout < lookouts->all + lookouts->nr; lookout++) {
		if (!lookout->name || (lookout->is_fallback && !err))
			continue;
		config.route = lookout->route;
		err = lookout_open(lookout, &config, why);
		has_any |= !err;
	}
	if (has_any)
		return 0;
	lookouts_put(lookouts);
	return err;
}

void lookouts_put(struct lookouts *lookouts)
{
	unsigned int i;

	if (--lookouts->users)
		return;
	for (i = 0; i < lookouts->nr; i++)
		tap_close(&lookouts->all[i].tap);
}

/* With care, since a kernel that is still to come may pass something else. */
bool hit_trapped_ip(const struct hit *hit, unsigned int arg, unsigned long *ip)
{
	u64 args[LBRCAP_NR_ARGS];

	hit_args(hit, args);
	return peek(ip, args[arg] + REGS_IP_OFFSET, sizeof(*ip));
}

unsigned long hit_return_address(const struct hit *hit)
{
	return *regs_return_slot(hit->regs);
}
