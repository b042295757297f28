// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/text.h"
#include "probe/gate.h"

struct passage {
	struct kprobe *kp;
	struct pt_regs *regs;
	bool has_passed;
};

static DEFINE_PER_CPU(struct passage *, passing);
static struct kprobe gate_kprobe;

static noinline void gate_return(void)
{
	asm volatile("");
}

/*
 * A kprobe becomes a jump, in place of a trap, on an instruction of five bytes. Some kernels also
 * want no return thunk in the function, so it leaves the return to another.
 */
static noinline __noclone void gate_function(void)
{
	text_room_for_jump();
	gate_return();
}

static int gate_handler(struct kprobe *kp, struct pt_regs *regs)
{
	struct passage *passage = this_cpu_read(passing);

	if (passage->kp)
		passage->kp->pre_handler(passage->kp, passage->regs);
	passage->has_passed = true;
	return 0;
}

bool gate_pass(struct kprobe *kp, struct pt_regs *regs)
{
	struct passage passage = { kp, regs };

	/* A CPU that is coming up may have no way to take a trap yet. */
	if (this_cpu_read(passing) || !cpu_online(raw_smp_processor_id()))
		return false;
	this_cpu_write(passing, &passage);
	barrier();
	gate_function();
	barrier();
	this_cpu_write(passing, NULL);
	return passage.has_passed;
}

int gate_register(void)
{
	gate_kprobe = (struct kprobe){ .addr = (void *)gate_function, .pre_handler = gate_handler };
	return register_kprobe(&gate_kprobe);
}

void gate_unregister(void)
{
	unregister_kprobe(&gate_kprobe);
}

/* The jump has to be gone before the module is; see armed_wait(). */
void gate_exit(void)
{
	if (gate_kprobe.opcode)
		text_wait_for((unsigned long)gate_kprobe.addr, gate_kprobe.opcode, jiffies);
}
