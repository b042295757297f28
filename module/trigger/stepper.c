// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/timex.h>
#include <linux/vmalloc.h>

#include "base/lock.h"
#include "base/work.h"
#include "capture/capture.h"
#include "compat/kprobes.h"
#include "compat/sched.h"
#include "compat/tracepoint.h"
#include "probe/gate.h"
#include "trigger/step_call.h"
#include "trigger/stepper.h"

/* A task's call is in one row of a table, which every switch of tasks has to search. */
#define ROW_BITS 8
#define ROW_SIZE 8
#define NR_SEATS (ROW_SIZE << ROW_BITS)

#define PATIENCE (HZ / 2) /* with abandoned calls, before the waiting moves to the background */

/*
 * A seat's claim is the call's probe, plus ASLEEP while the task holds neither the trap flag nor
 * the return trap. It changes by cmpxchg(), which settles who leaves the seat: whoever detaches the
 * probe, for a call that is asleep, and otherwise the task.
 */
#define UNCLAIMED 0UL
#define ASLEEP	  1UL
#define ABANDONED 2UL

struct seat {
	unsigned long claim;
	atomic_long_t *missed; /* the probe's count */
	struct call call;
};

static struct task_struct *owners[NR_SEATS] ____cacheline_aligned;
static struct seat *seats;
static unsigned int users;
static bool holds_module;

static unsigned int row_of(const struct task_struct *task)
{
	return hash_pointer(task, ROW_BITS) * ROW_SIZE;
}

/* The owner is read again, in case the seat has changed hands meanwhile. */
static struct seat *seat_of(const struct task_struct *task, unsigned long *claim)
{
	unsigned int i, row = row_of(task);

	for (i = row; i < row + ROW_SIZE; i++)
		if (smp_load_acquire(&owners[i]) == task &&
		    (*claim = smp_load_acquire(&seats[i].claim)) != UNCLAIMED &&
		    READ_ONCE(owners[i]) == task)
			return &seats[i];
	return NULL;
}

static struct seat *seat_take(void)
{
	unsigned int i, row = row_of(current);

	for (i = row; i < row + ROW_SIZE; i++)
		if (!cmpxchg(&owners[i], NULL, current))
			return &seats[i];
	return NULL;
}

/* NULL if the call is abandoned. Having interrupts off keeps the probe from being freed. */
static struct probe *probe_of(unsigned long claim)
{
	return (struct probe *)(claim & ~(ASLEEP | ABANDONED));
}

/* An abandoned call's chunks stay taken, since their pool may be gone. */
static void seat_leave(struct seat *seat)
{
	if (probe_of(xchg(&seat->claim, UNCLAIMED)))
		path_discard(&seat->call.path);
	smp_store_release(&owners[seat - seats], NULL);
}

/* For a call that goes on, and whose return won't be seen. */
static void seat_miss(struct seat *seat, unsigned long claim)
{
	if (probe_of(claim))
		atomic_long_inc(seat->missed);
	seat_leave(seat);
}

bool stepper_is_in_call_of(const struct path_pool *pool)
{
	unsigned long claim;
	struct seat *seat = seat_of(current, &claim);

	if (seat && call_is_lost(&seat->call)) {
		seat_miss(seat, claim);
		return false;
	}
	return seat && probe_of(claim) && seat->call.path.pool == pool;
}

bool stepper_begin(struct probe *probe, const struct pt_regs *regs, const struct step_order *order,
		   atomic_long_t *missed)
{
	struct seat *seat = NULL;
	unsigned long claim;

	if (step_works_in_task() && !cpu_needs_rest() && !seat_of(current, &claim))
		seat = seat_take();
	if (!seat)
		return false;
	call_begin(&seat->call, regs, probe->site.traceable, order);
	seat->missed = missed;
	WRITE_ONCE(seat->claim, (unsigned long)probe);
	return true;
}

static noinline void capture_call(struct probe *probe, struct call *call, struct pt_regs *regs)
{
	struct hit hit __uninitialized;

	capture_freeze(&hit);
	hit.probe = probe;
	hit.regs = regs;
	hit.args = call->args;
	hit.path = &call->path;
	hit.ip = 0;
	hit.way_out = instruction_pointer(regs);
	hit.in_debug_exception = true;
	capture_hit(&hit);
}

static void advance(struct seat *seat, struct probe *probe, struct pt_regs *regs)
{
	struct call *call = &seat->call;
	u64 before = call->cycles;

	if (probe && !call->has_returned) {
		call_advance(call, regs);
		capture_charge(probe, call->cycles - before);
		return;
	}
	if (probe)
		capture_call(probe, call, regs);
	else
		call_abandon(call, regs);
	seat_leave(seat);
}

/*
 * A jprobe's handler comes after the kprobe's, which was skipped. It can't be stepped. Nor can it
 * be skipped, since it ends by restoring the top of the stack from a copy that is made already.
 */
static bool has_met_jprobe(const struct call *call, const struct pt_regs *regs)
{
	return KERNEL_HAS_JPROBES && call->trapped &&
	       (unsigned long *)regs->sp <= call->frames[0] && !gate_pass(NULL, NULL);
}

static int stepper_handle_trap(struct notifier_block *nb, unsigned long event, void *data)
{
	struct die_args *args = data;
	bool is_step = step_is_event(event, args);
	struct seat *seat = NULL;
	unsigned long claim;

	if (is_step || step_is_return_trap(event, args))
		seat = seat_of(current, &claim);
	if (!seat)
		return NOTIFY_DONE;
	if (!is_step)
		call_take_return_trap(&seat->call, args->regs);
	/* A step while skipping comes of flags that were saved unseen, beside a new probe. */
	if (is_step && (seat->call.trapped || seat->call.has_returned))
		step_disable(args->regs);
	else if (!is_step && probe_of(claim) && has_met_jprobe(&seat->call, args->regs))
		seat_miss(seat, claim);
	else
		advance(seat, probe_of(claim), args->regs);
	return is_step ? step_claim_event(args) : NOTIFY_STOP;
}

static struct notifier_block trap_notifier = { .notifier_call = stepper_handle_trap };

static void switch_out(struct seat *seat, unsigned long claim, bool is_preempted)
{
	if (!is_preempted && call_is_lost(&seat->call)) {
		seat_miss(seat, claim);
		return;
	}
	if (!is_preempted && current_is_dead()) {
		seat_leave(seat);
		return;
	}
	/* A task that is preempted may have used the return address, and be about to trap. */
	if (is_preempted || !call_pause(&seat->call))
		return;
	if (claim == ABANDONED || cmpxchg(&seat->claim, claim, claim | ASLEEP) != claim)
		seat_leave(seat);
}

static void switch_in(struct seat *seat, unsigned long claim)
{
	if (!(claim & ASLEEP))
		seat->call.cycles_at = get_cycles();
	else if (cmpxchg(&seat->claim, claim, claim & ~ASLEEP) == claim)
		call_resume(&seat->call);
}

static void switch_tasks(bool is_preempted, struct task_struct *prev, struct task_struct *next)
{
	unsigned long claim;
	struct seat *seat = seat_of(prev, &claim);

	cpu_has_rested();
	if (seat)
		switch_out(seat, claim, is_preempted);
	seat = seat_of(next, &claim);
	if (seat)
		switch_in(seat, claim);
}

DEFINE_SWITCH_PROBE(stepper_handle_switch, switch_tasks)

static void seat_abandon(struct seat *seat, const struct probe *probe)
{
	unsigned long claim;

	do {
		claim = READ_ONCE(seat->claim);
		if (probe_of(claim) != probe)
			return;
	} while (cmpxchg(&seat->claim, claim, claim & ASLEEP ? UNCLAIMED : ABANDONED) != claim);
	if (claim & ASLEEP) {
		path_discard(&seat->call.path);
		seat_leave(seat);
	}
}

void stepper_abandon(struct probe *probe)
{
	unsigned int i;

	for (i = 0; i < NR_SEATS; i++)
		if (READ_ONCE(owners[i]))
			seat_abandon(&seats[i], probe);
}

static int stepper_start(struct refusal *why)
{
	int err = -ENOENT;

	seats = vzalloc(NR_SEATS * sizeof(*seats));
	if (!seats)
		return refuse_memory(why);
	if (tracepoint_named("sched_switch"))
		err = tracepoint_probe_register(tracepoint_named("sched_switch"),
						stepper_handle_switch, NULL);
	if (err) {
		vfree(seats);
		seats = NULL;
		return refuse(why, FAILED, err, "the kernel refused a tracepoint (error %d)", err);
	}
	register_die_notifier(&trap_notifier);
	return 0;
}

static void stepper_stop(void)
{
	tracepoint_remove(tracepoint_named("sched_switch"), stepper_handle_switch, NULL);
	unregister_die_notifier(&trap_notifier);
	capture_sync(); /* both run with interrupts off */
	vfree(seats);
	seats = NULL;
}

static void stop_in_background(void);
static DEFINE_WORK(stopping, WORK_WATCH, stop_in_background);

static bool has_calls(void)
{
	return memchr_inv(owners, 0, sizeof(owners));
}

/*
 * An abandoned call ends at its next trap or sleep. That may take long, as in a page fault that
 * waits for a server, and until then the module has to stay. If it is too late to hold it, its exit
 * waits instead.
 */
static void stop_when_calls_end(unsigned long deadline)
{
	while (!users && has_calls() && time_before(jiffies, deadline))
		msleep(1);
	if (!users && has_calls()) {
		holds_module = holds_module || try_module_get(THIS_MODULE);
		if (holds_module)
			work_run_after(&stopping, PATIENCE);
		return;
	}
	if (!users && seats)
		stepper_stop();
	if (holds_module)
		module_put(THIS_MODULE);
	holds_module = false;
}

static void stop_in_background(void)
{
	probes_lock();
	stop_when_calls_end(jiffies);
	__probes_unlock();
}

int stepper_get(struct refusal *why)
{
	int err = seats ? 0 : stepper_start(why);

	users += !err;
	return err;
}

void stepper_put(void)
{
	if (!--users)
		stop_when_calls_end(jiffies + PATIENCE);
}

void stepper_exit(void)
{
	work_cancel(&stopping);
	while (has_calls())
		msleep(1);
	if (seats)
		stepper_stop();
}
