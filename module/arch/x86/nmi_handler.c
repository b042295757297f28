// SPDX-License-Identifier: GPL-2.0
#include <asm/nmi.h>

#include "arch/x86/nmi_handler.h"

static void (*registered)(struct pt_regs *regs);

static int nmi_handler_call(unsigned int type, struct pt_regs *regs)
{
	registered(regs);
	return NMI_DONE;
}

int nmi_handler_register(void (*handler)(struct pt_regs *regs))
{
	registered = handler;
	return register_nmi_handler(NMI_LOCAL, nmi_handler_call, 0, KBUILD_MODNAME);
}

void nmi_handler_unregister(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
