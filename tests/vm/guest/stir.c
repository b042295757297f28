// SPDX-License-Identifier: GPL-2.0
/* Has the kernel run its most delicate code, and fails unless all goes as it should. */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK 0x1234

/* A new task's first return comes by a way of its own, with its registers on top of its stack. */
static void fork_and_compare(void)
{
	long pid = SYS_fork, kept;
	int status;

	asm volatile("mov %2, %%r15; mov %2, %%r14; mov %2, %%rbx; syscall\n"
		     "add %%r14, %%r15; lea (%%r15, %%rbx), %1"
		     : "+a"(pid), "=d"(kept)
		     : "i"(MARK)
		     : "rbx", "rcx", "r11", "r14", "r15", "memory");
	if (!pid)
		_exit(kept != 3L * MARK);
	if (pid < 0 || wait(&status) < 0)
		err(1, "fork");
	if (status)
		errx(1, "a child of fork() didn't keep its registers");
}

static void take_pmis(void)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER2,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 200000,
		.sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_CALLCHAIN,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL,
		.inherit = 1,
	};

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "perf_event_open");
}

static void set_online(const char *state)
{
	int fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);

	if (fd < 0 || write(fd, state, 1) != 1)
		err(1, "setting CPU 1 to %s", state);
	close(fd);
}

int main(void)
{
	take_pmis();
	for (int i = 0; i < 3; i++)
		fork_and_compare();
	set_online("0");
	set_online("1");
	fork_and_compare();
	return 0;
}
