// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>

#include "chore.h"
#include "own.h"

DEFINE_PER_CPU(bool, own_interrupt);
atomic_t own_buckets[OWN_BUCKETS];

static pid_t tasks[OWN_CHORES(NR_CHORE_QUEUES)];

void own_set_task(unsigned int place, pid_t tgid)
{
	if (tasks[place])
		atomic_dec(&own_buckets[tasks[place] % OWN_BUCKETS]);
	WRITE_ONCE(tasks[place], tgid);
	if (tgid)
		atomic_inc(&own_buckets[tgid % OWN_BUCKETS]);
}

/* An interrupt isn't the work of the task that it lands on. A probe's trap may count as an NMI. */
static bool interrupts_task(void)
{
	return in_serving_softirq() || hardirq_count() > (in_nmi() ? HARDIRQ_OFFSET : 0);
}

bool own_task_is_running(void)
{
	unsigned int place;

	for (place = 0; current->tgid && place < ARRAY_SIZE(tasks); place++)
		if (READ_ONCE(tasks[place]) == current->tgid)
			return !interrupts_task();
	return false;
}
