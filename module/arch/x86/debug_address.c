// SPDX-License-Identifier: GPL-2.0
#include <linux/hw_breakpoint.h>
#include <asm/debugreg.h>

#include "arch/x86/debug_address.h"

/* Tried first, since someone else's register may come to hold the same address. */
static DEFINE_PER_CPU(unsigned int, last_register);

static bool holds(unsigned int reg, unsigned long addr)
{
	return this_cpu_read(cpu_dr7) & DR_GLOBAL_ENABLE << reg * DR_ENABLE_SIZE &&
	       native_get_debugreg(reg) == addr;
}

/*
 * perf chooses a register each time that it schedules the event in, and loads it from hw.info.
 * After a guest's run or a suspend, the kernel loads what it had at that time, and the trail is
 * lost.
 */
unsigned long debug_address_swap(struct perf_event *event, unsigned long addr)
{
	struct arch_hw_breakpoint *info = counter_arch_bp(event);
	unsigned int i, reg = this_cpu_read(last_register);
	unsigned long old = info->address;

	for (i = 0; i < HBP_NUM; i++, reg = (reg + 1) % HBP_NUM) {
		if (holds(reg, old)) {
			this_cpu_write(last_register, reg);
			native_set_debugreg(reg, addr);
			info->address = addr;
			return old;
		}
	}
	return 0;
}
