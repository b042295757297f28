// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kdebug.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "arch/x86/callers.h"
#include "capture/capture.h"
#include "compat/kprobes.h"
#include "compat/sched.h"
#include "probe/probe.h"
#include "probe/switches.h"

LIST_HEAD(probes);
unsigned int nr_probes;
unsigned long attach_count;

static DEFINE_MUTEX(lbrcap_attach_lock);
static LIST_HEAD(retired); /* unused, and still attached */
static bool may_yield = true;
static bool taps_closed; /* since the last sync */

/* Neither ftrace nor a breakpoint would notice the ban. */
int probes_allowed(struct refusal *why)
{
	if (kprobes_locked_down())
		return refuse(why, LOCKDOWN, -EPERM,
			      "the kernel is locked down, and forbids probes");
	return 0;
}

void probes_unlock(void)
{
	probes_reap();
	if (!mutex_is_locked(&lbrcap_attach_lock))
		switches_rest();
	__probes_unlock();
}

/* A mutex isn't fair: without the sleep, we would have it again before a waiter wakes. */
void probes_yield(void)
{
	cond_resched();
	if (!may_yield || !probes_lock_is_wanted())
		return;
	probes_reap(); /* or a waiter would have to */
	__probes_unlock();
	usleep_range(100, 200);
	probes_lock();
}

/* Not any signal: a client's timer would keep it from ever attaching. */
static int refuse_if_told_to_stop(struct refusal *why)
{
	const unsigned long stops = sigmask(SIGINT) | sigmask(SIGTERM) | sigmask(SIGHUP) |
				    sigmask(SIGQUIT) | sigmask(SIGKILL);
	unsigned long pending = READ_ONCE(current->pending.signal.sig[0]) |
				READ_ONCE(current->signal->shared_pending.signal.sig[0]);

	if (pending & ~current->blocked.sig[0] & stops)
		return refuse(why, FAILED, -EINTR, "interrupted");
	return 0;
}

int attach_begin(struct refusal *why)
{
	while (mutex_lock_interruptible(&lbrcap_attach_lock)) {
		if (refuse_if_told_to_stop(why))
			return -EINTR;
		msleep(20);
	}
	probes_lock();
	attach_count++;
	switches_begin_request();
	return 0;
}

int attach_pause(struct refusal *why)
{
	probes_yield();
	return refuse_if_told_to_stop(why);
}

void attach_end(void)
{
	callers_forget();
	probes_reap();
	mutex_unlock(&lbrcap_attach_lock);
	probes_unlock();
}

static int ignore_trap(struct notifier_block *nb, unsigned long event, void *data)
{
	return NOTIFY_DONE;
}

/*
 * Before Linux 5.9 a process may get new vmalloc memory only by a page fault, so a hit in the
 * handler of those would recurse. Adding a die notifier is the exported way to map it everywhere.
 */
void map_memory_everywhere(void)
{
	static struct notifier_block nb = { .notifier_call = ignore_trap }; /* by the attach lock */

	register_die_notifier(&nb);
	unregister_die_notifier(&nb);
}

static void probe_free(struct probe *probe)
{
	switches_put(probe);
	free_percpu(probe->load);
	kfree(probe);
}

/* Detaches and frees the first of @list, and all others with its trigger. */
static void probes_detach_some(struct list_head *list)
{
	const struct trigger_ops *trigger = list_first_entry(list, struct probe, node)->trigger;
	struct probe *probe, *next;
	LIST_HEAD(batch);

	list_for_each_entry_safe(probe, next, list, node)
		if (probe->trigger == trigger)
			list_move_tail(&probe->node, &batch);
	trigger->detach(&batch);
	capture_sync();
	list_for_each_entry_safe(probe, next, &batch, node)
		probe_free(probe);
}

void probes_reap(void)
{
	bool has_retired = false;
	struct probe *probe;
	LIST_HEAD(list);

	if (!taps_closed)
		return;
	taps_closed = false;
	list_splice_init(&retired, &list);

	capture_sync();
	list_for_each_entry(probe, &list, node) {
		if (probe->trigger->retire) {
			probe->trigger->retire(probe);
			has_retired = true;
		}
	}
	if (has_retired)
		capture_sync();
	while (!list_empty(&list))
		probes_detach_some(&list);
}

void probes_sync(void)
{
	may_yield = false;
	probes_reap();
	may_yield = true;
}

struct probe *probe_attach(const struct trigger_ops *trigger, const struct site *site,
			   const struct probe_config *config, struct refusal *why)
{
	struct probe *probe;
	int err = trigger->admit(site, config, why);

	if (err)
		return ERR_PTR(err);
	probes_sync(); /* a retired probe may be in the way */

	probe = kzalloc(trigger->size, GFP_KERNEL);
	if (!probe)
		return ERR_PTR(refuse_memory(why));
	probe->load = alloc_percpu(struct probe_load);
	INIT_LIST_HEAD(&probe->users);
	probe->trigger = trigger;
	probe->site = *site;
	probe->maxactive = config->maxactive;

	err = probe->load ? trigger->attach(probe, why) : refuse_memory(why);
	if (err) {
		capture_sync();
		probe_free(probe);
		return ERR_PTR(err);
	}
	list_add_tail(&probe->node, &probes);
	nr_probes++;
	return probe;
}

static unsigned long probe_missed(const struct probe *probe)
{
	return probe->trigger->missed ? probe->trigger->missed(probe) : 0;
}

void tap_open(struct tap *tap, struct probe *probe)
{
	INIT_HLIST_NODE(&tap->started);
	tap->probe = probe;
	list_add(&tap->opened, &probe->users);
}

int tap_settle(struct tap *tap, struct refusal *why)
{
	struct probe *probe = tap->probe;
	int err = 0;

	if (!probe->is_settled && probe->trigger->settle)
		err = probe->trigger->settle(probe, why);
	probe->is_settled = !err;
	return err;
}

void tap_start(struct tap *tap)
{
	tap->missed = probe_missed(tap->probe);
	hlist_add_head_rcu(&tap->started, &tap->probe->taps);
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
	list_del(&tap->opened);
	if (!list_empty(&probe->users))
		return;
	/* Breakpoints go before any yield: the kernel leaves them set when their module goes. */
	list_move(&probe->node, probe->trigger->in_debug_exception ? &retired : retired.prev);
	nr_probes--;
}

const char *tap_end_text(enum lbrcap_reason reason)
{
	switch (reason) {
	case LBRCAP_REASON_UNLOADED:
		return "its module was unloaded";
	case LBRCAP_REASON_INIT_OVER:
		return "its module has run its init code, which is now freed";
	case LBRCAP_REASON_LIVEPATCH:
		return "a live patch was loaded, which the probe might miss or block";
	case LBRCAP_REASON_DISARMED:
		return "ftrace or kprobes were turned off, so its hits would be missing";
	case LBRCAP_REASON_SHADOWED:
		return "a kprobe has come to cover its breakpoint, so its hits would be missing";
	default:
		return "the probes took over a quarter of a CPU for two seconds";
	}
}

int tap_refuse_ended(const struct tap *tap, struct refusal *why)
{
	refusal_set(why, tap->ended, "%s", tap_end_text(tap->ended));
	return -EBUSY;
}

void tap_end(struct tap *tap, enum lbrcap_reason reason)
{
	tap_close(tap);
	tap->ended_at = ktime_get_mono_fast_ns();
	smp_store_release(&tap->ended, reason);
	if (tap->tell_end)
		tap->tell_end(tap);
}

/* An overload ends only the guarded taps. */
void probe_end_taps(struct probe *probe, enum lbrcap_reason reason)
{
	struct tap *tap, *next;

	pr_info_ratelimited("detaching from %pS: %s\n", (void *)probe->site.addr,
			    tap_end_text(reason));
	list_for_each_entry_safe(tap, next, &probe->users, opened)
		if (tap->guarded || reason != LBRCAP_REASON_OVERLOAD)
			tap_end(tap, reason);
}
