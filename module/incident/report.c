// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/hrtimer.h>
#include <linux/random.h>
#include <linux/utsname.h>

#include "compat/sched.h"
#include "incident/report.h"

/* Tells this load's reports from those of another boot in the same log. */
static u32 tag;

void report_init(void)
{
	get_random_bytes(&tag, sizeof(tag));
	tag &= 0xffffff;
}

/* A task chooses its own name, which mustn't be able to end a field or a line. */
static void copy_comm(char *comm)
{
	unsigned int i;

	for (i = 0; i < LBRCAP_COMM_LEN - 1 && (comm[i] = READ_ONCE(current->comm[i])); i++)
		if (!isascii(comm[i]) || !isprint(comm[i]) || comm[i] == ',')
			comm[i] = '?';
	comm[i] = '\0';
}

/* Other lines may come between these, and the machine may die before the last. */
void report_history(const char *incident, const struct history *history)
{
	static atomic_t reports;
	unsigned int id = atomic_inc_return(&reports), age;
	char comm[LBRCAP_COMM_LEN];

	copy_comm(comm);
	pr_warn("%06x.%u %s: comm %s, pid %d, tid %d, cpu %d, time %llu, kernel %s, flags %#x, wasted %u, branches %u, newest first\n",
		tag, id, incident, comm, current->tgid, current->pid, raw_smp_processor_id(),
		ktime_get_mono_fast_ns(), init_utsname()->release, history->flags, history->wasted,
		history->nr);
	pr_warn("%06x.%u at: %pS (%016lx)\n", tag, id, (void *)history->end, history->end);
	for (age = 0; age < history->nr; age++) {
		const struct lbrcap_branch *branch = &history->branches[age];

		pr_warn("%06x.%u #%02u: %pS -> %pS (%016llx,%016llx)\n", tag, id, age,
			(void *)branch->from, (void *)branch->to, branch->from, branch->to);
	}
}
