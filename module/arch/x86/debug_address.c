// SPDX-License-Identifier: GPL-2.0
#include <linux/hw_breakpoint.h>
#include <asm/debugreg.h>

#include "arch/x86/debug_address.h"

static bool holds(unsigned int reg, unsigned long addr)
{
	return this_cpu_read(cpu_dr7) & DR_GLOBAL_ENABLE << reg * DR_ENABLE_SIZE &&
	       native_get_debugreg(reg) == addr;
}

/*
 * perf chooses a register each time that it schedules the event in, and loads it from hw.info.
 * After a guest's run or a suspend, the kernel loads what it had at that time, and the trail is
 * lost. So it is if someone else's register holds the same address.
 */
unsigned long debug_address_swap(struct perf_event *event, unsigned long addr)
{
	struct arch_hw_breakpoint *info = counter_arch_bp(event);
	unsigned long old = info->address;
	unsigned int reg, ours = 0, matches = 0;

	for (reg = 0; reg < HBP_NUM; reg++) {
		if (holds(reg, old)) {
			ours = reg;
			matches++;
		}
	}
	if (matches != 1) {
		info->address = event->attr.bp_addr;
		return 0;
	}
	native_set_debugreg(ours, addr);
	info->address = addr;
	return old;
}
