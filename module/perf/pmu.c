// SPDX-License-Identifier: GPL-2.0
/* The perf PMU "lbrcap": a software PMU whose events count the hits of a probe. */
#include <linux/hrtimer.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "base/work.h"
#include "compat/hotplug.h"
#include "compat/perf_event.h"
#include "filter/filter.h"
#include "filter/rate.h"
#include "perf/pmu.h"
#include "perf/sample.h"
#include "probe/guard.h"
#include "probe/keeper.h"
#include "probe/site.h"
#include "route/choose.h"

#define CONFIG_BITS                                                           \
	(LBRCAP_PERF_RETPROBE | LBRCAP_PERF_ERRORS | LBRCAP_PERF_ROUTE_MASK | \
	 LBRCAP_PERF_ERRNO_MASK)
#define EXIT_BITS 16

struct pmu_tap_cpu {
	struct hlist_head events; /* those scheduled in; changed only by this CPU */
	struct rate_limit limit;
};

/* What tells one pmu_tap from another. It has no padding. */
struct pmu_tap_key {
	u64 config, addr, exits;
	u32 branch;  /* the branch filter, or 0 for events with no branch stack */
	u32 limited; /* in frequency mode: by the rate limit and the overload guard */
};

/*
 * The tap that all equal events share; perf opens one for each CPU or task. An inherited event
 * borrows its parent's, since it can't outlive it, and so a fork neither blocks nor fails.
 */
struct pmu_tap {
	struct tap tap;
	struct pmu_tap_key key;
	struct filter filter;
	struct hold hold;
	struct pmu_tap_cpu __percpu *cpus;
	atomic_t users;
	struct list_head node; /* under the probe lock */
};

static LIST_HEAD(pmu_taps);
static struct pmu pmu;

static bool is_running(const struct perf_event *event)
{
	return !(event->hw.state & PERF_HES_STOPPED) && event->state == PERF_EVENT_STATE_ACTIVE;
}

static void pmu_tap_hit(struct tap *tap, struct hit *hit)
{
	struct pmu_tap *ptap = container_of(tap, struct pmu_tap, tap);
	struct pmu_tap_cpu *cpu = per_cpu_ptr(ptap->cpus, raw_smp_processor_id());
	struct perf_event *event;
	bool may_sample = true;

	if (hlist_empty(&cpu->events) || !filter_passes(&ptap->filter, hit, 0))
		return;
	if (ptap->key.limited && hit->kind == HIT_NORMAL)
		may_sample =
			rate_allows(&cpu->limit, LBRCAP_DEFAULT_RATE, ktime_get_mono_fast_ns());

	hlist_for_each_entry_rcu_notrace(event, &cpu->events, hlist_entry)
		if (is_running(event))
			sample_hit(event, hit, may_sample);
}

/* The call will return unseen. It counts all the same, unless its result would decide that. */
static void pmu_tap_miss(struct tap *tap)
{
	struct pmu_tap *ptap = container_of(tap, struct pmu_tap, tap);
	struct pmu_tap_cpu *cpu = per_cpu_ptr(ptap->cpus, raw_smp_processor_id());
	struct perf_event *event;

	hlist_for_each_entry_rcu_notrace(event, &cpu->events, hlist_entry) {
		if (!is_running(event))
			continue;
		event_lose_sample(event);
		if (!ptap->filter.by_error)
			sample_count(event);
	}
}

/* The handler by which pmu_event_init() knows the events of pmu_tap_ended(). */
static void reschedules(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
}

/*
 * The events of a tap that has ended can't be scheduled in, so perf sees their running time
 * stop. A new pinned event has perf schedule those of its CPU again, which takes them out.
 */
static void pmu_tap_ended(struct tap *tap)
{
	struct perf_event_attr attr = { .type = pmu.type, .size = sizeof(attr), .pinned = 1 };
	struct pmu_tap *ptap = container_of(tap, struct pmu_tap, tap);
	struct perf_event *event;
	int cpu;

	for_each_online_cpu(cpu) {
		if (hlist_empty(&per_cpu_ptr(ptap->cpus, cpu)->events))
			continue;
		perf_hotplug_lock();
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, reschedules, NULL);
		perf_hotplug_unlock();
		if (!IS_ERR(event))
			perf_event_release_kernel(event);
	}
}

static enum lbrcap_route key_route(const struct pmu_tap_key *key)
{
	return (key->config & LBRCAP_PERF_ROUTE_MASK) >> LBRCAP_PERF_ROUTE_SHIFT;
}

static int key_of_event(struct pmu_tap_key *key, struct perf_event *event, struct refusal *why)
{
	const struct perf_event_attr *attr = &event->attr;
	bool about_returns =
		attr->config & (LBRCAP_PERF_ERRORS | LBRCAP_PERF_ERRNO_MASK) || attr->config2;

	*key = (struct pmu_tap_key){ attr->config, attr->config1, attr->config2,
				     .limited = attr->freq };
	if (attr->config & ~CONFIG_BITS || key_route(key) > LBRCAP_ROUTE_BREAKPOINT)
		return refuse(why, MALFORMED, -EINVAL, "the config %#llx is unknown", attr->config);
	if (about_returns && !(attr->config & LBRCAP_PERF_RETPROBE))
		return refuse(why, MALFORMED, -EINVAL, "errors, errno and exits need retprobe");
	if (attr->exclude_kernel)
		return refuse(why, MALFORMED, -EINVAL,
			      "every hit is in the kernel, which the event excludes");
	if (!event->overflow_handler && is_sampling_event(event))
		return refuse(why, FAILED, -EOPNOTSUPP,
			      "this kernel lets a module count, but not sample");
	if (!has_branch_stack(event))
		return 0;
	return keeper_parse_filter(attr->branch_sample_type, &key->branch, why);
}

static int key_site(const struct pmu_tap_key *key, struct site *site, struct refusal *why)
{
	struct lbrcap_site spec = { .addr = key->addr };
	u64 exits;

	if (key->config & LBRCAP_PERF_RETPROBE)
		spec.flags = LBRCAP_SITE_RETURN;
	for (exits = key->exits; exits; exits >>= EXIT_BITS)
		spec.exits[spec.nr_exits++] = key->addr + (u16)exits - 1;
	return site_init(site, &spec, key_route(key), why);
}

static void pmu_tap_detach(struct pmu_tap *ptap)
{
	tap_close(&ptap->tap);
	probes_reap();
	if (ptap->tap.missed)
		pr_info_ratelimited("perf event at %pS: the kernel skipped %lu hits\n",
				    (void *)ptap->key.addr, ptap->tap.missed);
	if (ptap->key.branch)
		keeper_put(&ptap->hold);
}

static int pmu_tap_attach(struct pmu_tap *ptap, struct refusal *why)
{
	const struct probe_config config = {
		.route = key_route(&ptap->key),
		.maxactive = DEFAULT_MAXACTIVE,
		.needs_history = ptap->key.branch,
	};
	struct site site;
	int err = key_site(&ptap->key, &site, why);

	if (!err && config.needs_history)
		err = keeper_get(&ptap->hold, ptap->key.branch, why);
	if (err)
		return err;

	err = route_open_tap(&ptap->tap, &site, &config, why) ?:
		      route_settle_tap(&ptap->tap, &config, why);
	if (err) {
		pmu_tap_detach(ptap);
		return err;
	}
	tap_start(&ptap->tap);
	guard_wake();
	return 0;
}

static void pmu_tap_free(struct pmu_tap *ptap)
{
	free_percpu(ptap->cpus);
	kfree(ptap);
}

static struct pmu_tap *pmu_tap_get(const struct pmu_tap_key *key, struct refusal *why)
{
	struct pmu_tap *ptap;
	int err;

	list_for_each_entry(ptap, &pmu_taps, node) {
		if (!memcmp(&ptap->key, key, sizeof(*key)) && !ptap->tap.ended) {
			atomic_inc(&ptap->users);
			return ptap;
		}
	}
	ptap = kzalloc(sizeof(*ptap), GFP_KERNEL);
	if (!ptap)
		return ERR_PTR(refuse_memory(why));
	ptap->tap = (struct tap){ .hit = pmu_tap_hit,
				  .miss = pmu_tap_miss,
				  .tell_end = pmu_tap_ended,
				  .guarded = key->limited };
	ptap->key = *key;
	if (key->config & (LBRCAP_PERF_ERRORS | LBRCAP_PERF_ERRNO_MASK))
		filter_add_errno(&ptap->filter,
				 (key->config & LBRCAP_PERF_ERRNO_MASK) >> LBRCAP_PERF_ERRNO_SHIFT);
	ptap->cpus = alloc_percpu(struct pmu_tap_cpu);
	atomic_set(&ptap->users, 1);

	err = ptap->cpus ? pmu_tap_attach(ptap, why) : refuse_memory(why);
	if (err) {
		pmu_tap_free(ptap);
		return ERR_PTR(err);
	}
	list_add(&ptap->node, &pmu_taps);
	return ptap;
}

static void pmu_taps_destroy_unused(void)
{
	struct pmu_tap *ptap, *next;
	LIST_HEAD(unused);

	probes_lock();
	list_for_each_entry_safe(ptap, next, &pmu_taps, node) {
		if (!atomic_read(&ptap->users)) {
			tap_close(&ptap->tap); /* all before the first waits */
			list_move(&ptap->node, &unused);
		}
	}
	list_for_each_entry_safe(ptap, next, &unused, node) {
		pmu_tap_detach(ptap);
		pmu_tap_free(ptap);
	}
	probes_unlock();
}

static DEFINE_WORK(destroying, WORK_TEARDOWN, pmu_taps_destroy_unused);

/* May run under a perf context's mutex, which detaching would take again. */
static void pmu_event_destroy(struct perf_event *event)
{
	struct pmu_tap *ptap = event_private(event);

	if (atomic_dec_and_test(&ptap->users))
		work_run_soon(&destroying);
}

static int pmu_event_open(struct perf_event *event, struct refusal *why)
{
	struct pmu_tap_key key;
	struct pmu_tap *ptap;
	int err = probes_allowed(why) ?: key_of_event(&key, event, why);

	if (err)
		return err;
	/* Attaching makes perf events, and waits for others who do. */
	if (event_init_holds_context(event))
		return refuse(why, FAILED, -EOPNOTSUPP,
			      "on this kernel it would deadlock unless it leads its group");
	work_flush_teardowns(); /* so that users who have just left don't count */
	err = attach_begin(why);
	if (err)
		return err;
	ptap = pmu_tap_get(&key, why);
	attach_end();
	if (IS_ERR(ptap))
		return PTR_ERR(ptap);

	event_private(event) = ptap;
	event->destroy = pmu_event_destroy;
	/* Has the core refuse a BPF program, which only perf_event_overflow() would run. */
	if (!event->overflow_handler_context)
		event->overflow_handler_context = ptap;
	return 0;
}

static int pmu_event_init(struct perf_event *event)
{
	struct refusal why = REFUSAL_INIT;
	int err;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	local64_set(&event->hw.prev_count, 0);
	if (event->overflow_handler == reschedules)
		return 0;
	if (event->parent) {
		event_private(event) = event_private(event->parent);
		event_inherit_caps(event);
		return 0;
	}
	/* The core lets in anyone who excludes the kernel, or whom perf_event_paranoid allows. */
	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;

	err = pmu_event_open(event, &why);
	if (err)
		pr_info_ratelimited("perf event refused: %s\n", why.text);
	/* perf has no advice to give for these two. */
	return err == -EFAULT ? -EINVAL : err == -ENOSPC ? -EBUSY : err;
}

static void pmu_event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void pmu_event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

static int pmu_event_add(struct perf_event *event, int flags)
{
	struct pmu_tap *ptap = event_private(event);

	if (!ptap || READ_ONCE(ptap->tap.ended))
		return -ENODEV;
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
	hlist_add_head_rcu(&event->hlist_entry, &this_cpu_ptr(ptap->cpus)->events);
	return 0;
}

static void pmu_event_del(struct perf_event *event, int flags)
{
	hlist_del_rcu(&event->hlist_entry);
}

static void pmu_event_read(struct perf_event *event)
{
}

PMU_FORMAT_ATTR(addr, "config1:0-63");
PMU_FORMAT_ATTR(exits, "config2:0-63");
PMU_FORMAT_ATTR(retprobe, "config:0");
PMU_FORMAT_ATTR(errors, "config:1");
PMU_FORMAT_ATTR(route, "config:4-7");
PMU_FORMAT_ATTR(errno, "config:16-27");

static struct attribute *format_attrs[] = {
	&format_attr_addr.attr,
	&format_attr_exits.attr,
	&format_attr_retprobe.attr,
	&format_attr_errors.attr,
	&format_attr_route.attr,
	&format_attr_errno.attr,
	NULL,
};

static const struct attribute_group format_group = { .name = "format", .attrs = format_attrs };
static const struct attribute_group *attr_groups[] = { &format_group, NULL };

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = attr_groups,
	.event_init = pmu_event_init,
	.add = pmu_event_add,
	.del = pmu_event_del,
	.start = pmu_event_start,
	.stop = pmu_event_stop,
	.read = pmu_event_read,
};

int __init pmu_init(void)
{
	return perf_pmu_register(&pmu, KBUILD_MODNAME, -1);
}

void pmu_exit(void)
{
	perf_pmu_unregister(&pmu);
}
