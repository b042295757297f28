// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>
#include <linux/hrtimer.h>

#include "base/own.h"

DEFINE_PER_CPU(bool, own_interrupt);

static pid_t tasks[OWN_READER(LBRCAP_MAX_SESSIONS)];
static unsigned int nr_slots; /* up to the last that has ever been used */

void own_set_task(unsigned int slot, pid_t tgid)
{
	unsigned int nr;

	WRITE_ONCE(tasks[slot], tgid);
	while ((nr = READ_ONCE(nr_slots)) <= slot)
		cmpxchg(&nr_slots, nr, slot + 1);
}

u64 own_read_clock(void)
{
	bool was_own = this_cpu_xchg(own_interrupt, true);
	u64 now = ktime_get_mono_fast_ns();

	this_cpu_write(own_interrupt, was_own);
	return now;
}

/* An interrupt isn't the work of the task that it lands on. A probe's trap may count as an NMI. */
static bool interrupts_task(void)
{
	return in_serving_softirq() || hardirq_count() > (in_nmi() ? HARDIRQ_OFFSET : 0);
}

bool own_activity(void)
{
	pid_t tgid = current->tgid;
	unsigned int slot;

	if (this_cpu_read(own_interrupt))
		return true;
	for (slot = 0; tgid && slot < READ_ONCE(nr_slots); slot++)
		if (READ_ONCE(tasks[slot]) == tgid)
			return !interrupts_task();
	return false;
}
