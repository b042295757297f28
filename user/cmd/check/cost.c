// SPDX-License-Identifier: GPL-2.0
/* Measures what a trace costs on this machine, in cycles of the time stamp counter. */
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/perf_event.h>

#include "cmd/check/check.h"

#define TURNS	    10
#define ROUND_TRIPS 50 /* in a turn */

/* Of the route that "auto" would try first. */
static u32 cycles_of_hit(const struct check *check)
{
	for (size_t i = 0; i < check->trials.len; i++)
		if (check->trials.at[i].snapshot.cycles)
			return check->trials.at[i].snapshot.cycles;
	return 0;
}

/* The least time of a switch to the partner, and of one back. */
static u64 time_round_trip(int partner)
{
	u64 least = ~0ULL;
	char byte = 0;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		u64 start = cpu_cycles(), spent;

		if (send(partner, &byte, 1, MSG_NOSIGNAL) != 1 || read(partner, &byte, 1) != 1)
			return 0;
		spent = cpu_cycles() - start;
		least = MIN(least, spent);
	}
	return least;
}

/* As the module's keepers do. */
static int turn_lbr_on(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = 1ULL << 40,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = BRANCH_ANY | BRANCH_KERNEL,
		.exclude_user = 1,
		.exclude_kernel = 1,
		.exclude_guest = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
}

/* Off and on in turns, since the CPU's speed may change by more than the LBR costs. */
static u64 time_with_partner(int partner, int cpu)
{
	u64 without = ~0ULL, with = ~0ULL;

	for (int turn = 0; turn < TURNS; turn++) {
		u64 off = time_round_trip(partner), on;
		int event = turn_lbr_on(cpu);

		if (event < 0)
			return 0;
		on = time_round_trip(partner);
		close(event);
		without = MIN(without, off);
		with = MIN(with, on);
	}
	return without && with > without ? (with - without) / 2 : 0;
}

/* 0 if it can't be told. */
static u64 cycles_of_switch(void)
{
	int cpu = sched_getcpu(), ends[2];
	cpu_set_t one = { 0 };
	pid_t partner;
	u64 cycles;
	char byte;

	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one) || socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return 0;
	partner = fork();
	close(ends[!partner]);
	if (!partner) {
		while (read(ends[0], &byte, 1) == 1 && write(ends[0], &byte, 1) == 1)
			;
		_exit(EXIT_SUCCESS);
	}
	cycles = partner > 0 ? time_with_partner(ends[1], cpu) : 0;
	close(ends[1]);
	if (partner > 0)
		waitpid(partner, NULL, 0);
	return cycles;
}

void check_cost(struct check *check)
{
	bool is_lbr_free = !check->held_filter && !check->foreign_cpus;
	u32 hit = cycles_of_hit(check);
	u64 context_switch = hit && is_lbr_free ? cycles_of_switch() : 0;

	if (!hit)
		return;
	json_unsigned(&check->fields, "hit_cycles", hit);
	if (!context_switch) {
		finding(check, "cost", STATUS_OK, "%u cycles for a hit; a context switch %s", hit,
			is_lbr_free ? "couldn't be timed" :
				      "can't be timed while the LBR is in use");
		return;
	}
	json_unsigned(&check->fields, "switch_cycles", context_switch);
	finding(check, "cost", STATUS_OK,
		"%u cycles for a hit, and %llu for a context switch where the LBR is on", hit,
		context_switch);
}
