// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "compat/sched.h"
#include "request.h"
#include "session_sites.h"

#define DEFAULT_BUFFER (4 << 20)
#define DEFAULT_MEMORY (64 << 20) /* on a big machine, the default buffer shrinks to fit this */

static atomic64_t ring_memory = ATOMIC64_INIT(0);

static u64 ring_memory_limit(void)
{
	struct sysinfo info;

	si_meminfo(&info);
	return min_t(u64, LBRCAP_MAX_MEMORY, (u64)info.totalram * info.mem_unit / 4);
}

static u64 choose_buffer(const struct nl_request *request)
{
	u32 share = rounddown_pow_of_two(DEFAULT_MEMORY / num_possible_cpus());
	u32 usual = clamp_t(u32, share, LBRCAP_MIN_BUFFER, DEFAULT_BUFFER);
	u64 wanted = request_u32(request, LBRCAP_A_BUFFER, usual);

	return roundup_pow_of_two(wanted);
}

static int allocate_rings(struct session *session, u64 buffer, struct refusal *why)
{
	u64 wanted = buffer * num_possible_cpus(), limit = ring_memory_limit();
	int cpu;

	if (atomic64_add_return(wanted, &ring_memory) > limit) {
		atomic64_sub(wanted, &ring_memory);
		return refuse(
			why, LIMIT, -ENOMEM,
			"%u rings of %llu KiB would pass the limit of %llu MiB for all sessions",
			num_possible_cpus(), buffer >> 10, limit >> 20);
	}
	session->buffer = buffer;
	session->cpus = __alloc_percpu(offsetof(struct session_cpu, hits[session->nr_sites]),
				       __alignof__(struct session_cpu));
	if (!session->cpus)
		return refuse_memory(why);
	for_each_possible_cpu(cpu)
		if (ring_init(&per_cpu_ptr(session->cpus, cpu)->ring, buffer, cpu))
			return refuse_memory(why);
	return 0;
}

static void free_rings(struct session *session)
{
	int cpu;

	if (session->cpus)
		for_each_possible_cpu(cpu)
			ring_free(&per_cpu_ptr(session->cpus, cpu)->ring);
	free_percpu(session->cpus);
	atomic64_sub((u64)session->buffer * num_possible_cpus(), &ring_memory);
}

static void wake_sender(struct irq_work *work)
{
	struct task_struct *sender = READ_ONCE(container_of(work, struct session, wake_up)->sender);

	preempt_disable(); /* PREEMPT_RT runs this in a thread */
	this_cpu_write(own_interrupt, true);
	if (sender)
		wake_up_process(sender);
	this_cpu_write(own_interrupt, false);
	preempt_enable();
}

struct session *session_create(const struct nl_request *request, struct refusal *why)
{
	u64 count = request_u64(request, LBRCAP_A_COUNT, 0);
	struct session *session;
	int err;

	session = vzalloc(offsetof(struct session, sites[request->nr_sites]));
	if (!session)
		return ERR_PTR(refuse_memory(why));
	session->nr_sites = request->nr_sites;
	session->flags = request_u32(request, LBRCAP_A_FLAGS, 0);
	session->rate = request_u32(request, LBRCAP_A_RATE, LBRCAP_DEFAULT_RATE);
	session->counting = count;
	atomic64_set(&session->count, count);
	session->duration = request_u64(request, LBRCAP_A_DURATION, S64_MAX);
	init_irq_work(&session->wake_up, wake_sender);

	err = session_init_sites(session, request, why);
	if (!err)
		err = filter_init(&session->filter, request, why);
	if (!err)
		err = allocate_rings(session, choose_buffer(request), why);
	if (!err)
		err = session_attach(session, request, why);
	if (!err)
		return session;
	session_destroy(session);
	return ERR_PTR(err);
}

void session_destroy(struct session *session)
{
	session_detach(session);
	irq_work_sync(&session->wake_up);
	if (session->sender)
		put_task_struct(session->sender);
	free_rings(session);
	filter_free(&session->filter);
	vfree(session);
}

void session_site_totals(struct session *session, unsigned int index,
			 struct lbrcap_site_totals *totals)
{
	const struct session_site *site = &session->sites[index];
	int cpu;

	*totals = (struct lbrcap_site_totals){ .delivered = site->delivered,
					       .missed = site->tap.missed };
	for_each_possible_cpu(cpu)
		totals->hits += per_cpu_ptr(session->cpus, cpu)->hits[index];
}

void session_totals(struct session *session, struct lbrcap_totals *totals)
{
	struct lbrcap_site_totals site;
	unsigned int i;
	int cpu;

	*totals = (struct lbrcap_totals){ .lost = session->rejected };
	for (i = 0; i < session->nr_sites; i++) {
		session_site_totals(session, i, &site);
		totals->hits += site.hits;
		totals->delivered += site.delivered;
		totals->missed += site.missed;
	}
	for_each_possible_cpu(cpu) {
		const struct session_cpu *counts = per_cpu_ptr(session->cpus, cpu);

		totals->filtered += counts->filtered;
		totals->throttled += counts->throttled;
		totals->lost += counts->lost;
	}
}
