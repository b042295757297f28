// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "attach.h"
#include "capture.h"
#include "compat/security.h"
#include "guard.h"
#include "route.h"

LIST_HEAD(probes);
unsigned long probes_lock_turn;

static DEFINE_MUTEX(lock);
static unsigned int nr_probes;
static LIST_HEAD(retired); /* unused, and still attached */
static bool taps_closed;   /* since the last sync */

/* The kernel leaves this check to the callers of register_kprobe() and of ftrace. */
int probes_allowed(struct refusal *why)
{
	if (kprobes_locked_down())
		return refuse(why, LOCKDOWN, -EPERM,
			      "the kernel is locked down for confidentiality");
	return 0;
}

void probes_lock(void)
{
	mutex_lock(&lock);
	probes_lock_turn++;
}

void probes_unlock(void)
{
	probes_sync();
	mutex_unlock(&lock);
}

static void probe_free(struct probe *probe)
{
	free_percpu(probe->load);
	kfree(probe);
}

/* Moves the retired probes of one route to @detached. */
static void detach_retired(const struct route *route, struct list_head *detached)
{
	struct probe *probe, *next;
	LIST_HEAD(batch);

	list_for_each_entry_safe(probe, next, &retired, node)
		if (probe->route == route)
			list_move_tail(&probe->node, &batch);
	route->detach(&batch);
	list_splice(&batch, detached);
}

/* Detaches the probes that have lost their last tap, and waits until no closed tap can be hit. */
void probes_sync(void)
{
	struct probe *probe, *next;
	LIST_HEAD(detached);

	if (!taps_closed)
		return;
	taps_closed = false;

	while (!list_empty(&retired))
		detach_retired(list_first_entry(&retired, struct probe, node)->route, &detached);
	capture_sync();
	list_for_each_entry_safe(probe, next, &detached, node)
		probe_free(probe);
}

/* The caller opens a tap on the probe. */
struct probe *probe_attach(const struct site *site, enum lbrcap_route id, unsigned int maxactive,
			   struct refusal *why)
{
	const struct route *route = route_by_id(id);
	struct probe *probe;
	int err;

	if (!route)
		return ERR_PTR(
			refuse(why, NO_ROUTE, -EOPNOTSUPP,
			       "this kernel was built without CONFIG_DYNAMIC_FTRACE_WITH_REGS"));
	probes_sync(); /* a retired probe may be in the way */

	probe = kzalloc(route->size, GFP_KERNEL);
	if (!probe)
		return ERR_PTR(refuse_memory(why));
	probe->load = alloc_percpu(struct probe_load);
	probe->route = route;
	probe->site = *site;
	probe->maxactive = maxactive;

	err = probe->load ? route->attach(probe, why) : refuse_memory(why);
	if (err) {
		capture_sync();
		probe_free(probe);
		return ERR_PTR(err);
	}
	list_add_tail(&probe->node, &probes);
	nr_probes++;
	return probe;
}

static bool probe_suits(const struct probe *probe, const struct site *site,
			const struct probe_wish *wish)
{
	enum lbrcap_route route = probe->route->id;

	if (probe->site.addr != site->addr || probe->site.at != site->at ||
	    (wish->route != LBRCAP_ROUTE_AUTO && wish->route != route))
		return false;
	if (site->at != LBRCAP_AT_RETURN)
		return true;
	if (route == LBRCAP_ROUTE_BREAKPOINT)
		return !wish->needs_args;
	return !wish->needs_maxactive || probe->maxactive >= wish->maxactive;
}

/* Two probes on one site would waste each other's entries, so any that will do is shared. */
static struct probe *probe_get(const struct site *site, const struct probe_wish *wish,
			       struct refusal *why)
{
	struct probe *probe;

	list_for_each_entry(probe, &probes, node)
		if (probe_suits(probe, site, wish))
			return ERR_PTR(route_prepare(probe, wish, why)) ?: probe;

	if (nr_probes >= LBRCAP_MAX_PROBES)
		return ERR_PTR(refuse(why, LIMIT, -EMFILE,
				      "lbrcap already has its limit of %d probes",
				      LBRCAP_MAX_PROBES));
	return route_attach(site, wish, why);
}

static unsigned long probe_missed(const struct probe *probe)
{
	return probe->route->missed ? probe->route->missed(probe) : 0;
}

void tap_open_on(struct tap *tap, struct probe *probe)
{
	INIT_HLIST_NODE(&tap->started);
	tap->probe = probe;
	probe->users++;
}

int tap_open(struct tap *tap, const struct site *site, const struct probe_wish *wish,
	     struct refusal *why)
{
	struct probe *probe = probe_get(site, wish, why);

	if (IS_ERR(probe))
		return PTR_ERR(probe);
	tap_open_on(tap, probe);
	return 0;
}

int tap_settle(struct tap *tap, struct refusal *why)
{
	struct probe *probe = tap->probe;
	int err = 0;

	if (!probe->settled && probe->route->settle)
		err = probe->route->settle(probe, why);
	probe->settled = !err;
	return err;
}

void tap_start(struct tap *tap)
{
	tap->missed = probe_missed(tap->probe);
	hlist_add_head_rcu(&tap->started, &tap->probe->taps);
	if (tap->guarded)
		guard_wake();
}

void tap_close(struct tap *tap)
{
	struct probe *probe = tap->probe;

	if (!probe)
		return;
	if (!hlist_unhashed(&tap->started)) {
		hlist_del_rcu(&tap->started);
		tap->missed = probe_missed(probe) - tap->missed;
	}
	tap->probe = NULL;
	taps_closed = true;
	if (!--probe->users) {
		list_move_tail(&probe->node, &retired);
		nr_probes--;
	}
}

const char *tap_end_text(enum lbrcap_reason reason)
{
	switch (reason) {
	case LBRCAP_REASON_UNLOADED:
		return "its module was unloaded";
	case LBRCAP_REASON_LIVEPATCH:
		return "a live patch was loaded, which may take calls past the probe";
	default:
		return "the probes took over a quarter of a CPU for two seconds";
	}
}

/* An overload ends only the guarded taps. */
void probe_end_taps(struct probe *probe, enum lbrcap_reason reason)
{
	struct hlist_node *next;
	struct tap *tap;

	pr_info_ratelimited("detaching from %pS: %s\n", (void *)probe->site.addr,
			    tap_end_text(reason));
	hlist_for_each_entry_safe(tap, next, &probe->taps, started) {
		if (tap->guarded || reason != LBRCAP_REASON_OVERLOAD) {
			tap_close(tap);
			tap->ended_at = ktime_get_mono_fast_ns();
			smp_store_release(&tap->ended, reason);
		}
	}
}

/* A live patch diverts calls at ftrace's hook, so that they never reach the function's body. */
static bool stands_for_hook(const struct probe *probe)
{
	const struct site *site = &probe->site;

	if (site->at == LBRCAP_AT_RETURN)
		return probe->route->id == LBRCAP_ROUTE_BREAKPOINT;
	return site_is_past_hook(site);
}

/*
 * Neither ftrace's filters nor breakpoints notice an unload. A module that comes is checked too: a
 * probe in its text was set on one that was already on its way out.
 */
static int module_changed(struct notifier_block *nb, unsigned long state, void *data)
{
	struct module *mod = data;
	struct probe *probe, *next;

	probes_lock();
	list_for_each_entry_safe(probe, next, &probes, node) {
		unsigned long addr = probe->site.addr;

		if (within_module_init(addr, mod) ||
		    (state != MODULE_STATE_LIVE && within_module_core(addr, mod)))
			probe_end_taps(probe, LBRCAP_REASON_UNLOADED);
		else if (state == MODULE_STATE_COMING && is_livepatch_module(mod) &&
			 stands_for_hook(probe))
			probe_end_taps(probe, LBRCAP_REASON_LIVEPATCH);
	}
	probes_unlock();
	return NOTIFY_DONE;
}

/* Before the notifier of kprobes, so that probes are taken out of text that is still there. */
static struct notifier_block module_notifier = { .notifier_call = module_changed, .priority = 1 };

int __init probes_init(void)
{
	return register_module_notifier(&module_notifier);
}

void probes_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
