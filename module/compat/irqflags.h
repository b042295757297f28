/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns interrupts off in a probe's handler. The kernel's usual way may call lockdep, which takes
 * branches and may have a probe. Its raw way isn't enough: after a page fault in between, lockdep
 * would go on believing that they are off.
 */
#ifndef LBRCAP_COMPAT_IRQFLAGS_H
#define LBRCAP_COMPAT_IRQFLAGS_H

#include <linux/irqflags.h>
#include <linux/sched.h>

struct quiet_irqs {
	unsigned long flags;
	int lockdep_sees_on;
};

/* Returns what lockdep saw before. */
static __always_inline int show_lockdep(int are_on)
{
	int were_on = 0;

#if defined(CONFIG_TRACE_IRQFLAGS) && defined(HAVE_LOCKDEP_IRQS_PER_CPU)
	were_on = this_cpu_read(hardirqs_enabled);
	this_cpu_write(hardirqs_enabled, are_on);
#elif defined(CONFIG_TRACE_IRQFLAGS)
	were_on = current->hardirqs_enabled;
	current->hardirqs_enabled = are_on;
#endif
	return were_on;
}

static __always_inline void quiet_irq_save(struct quiet_irqs *state)
{
	raw_local_irq_save(state->flags);
	if (IS_ENABLED(CONFIG_TRACE_IRQFLAGS))
		state->lockdep_sees_on = show_lockdep(0);
}

static __always_inline void quiet_irq_restore(const struct quiet_irqs *state)
{
	if (IS_ENABLED(CONFIG_TRACE_IRQFLAGS))
		show_lockdep(state->lockdep_sees_on);
	raw_local_irq_restore(state->flags);
}

#endif
