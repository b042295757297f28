// SPDX-License-Identifier: GPL-2.0
/* The benchmarks' workloads, measured by the emulated CPU's meter. Each prints one JSON object. */
#include <cpuid.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define METER_LEAF	0x4c425200
#define TRAP_METER_LEAF 0x4c425210
#define SECOND		1000000000L
#define MAX_TASKS	16

static const char usage[] =
	"usage: meter calls N RATE [TID]...  the median cost of an epoll_wait, made RATE times a\n"
	"                                    second, and the instructions of other tasks meanwhile\n"
	"       meter flood N RATE           the rate reached, with RATE as its limit (0: none)\n"
	"       meter switches N [ordinary]  the median cost of a round trip between two tasks\n"
	"       meter launch COMMAND...      its time to say 'tracing' or to end, and its memory";

struct cost {
	uint32_t instructions, reads, writes, debug_traps, int3_traps, saves;
};

static int epoll, there[2], back[2];

static struct cost read_meter(void)
{
	struct cost now;
	uint32_t high;

	__cpuid(TRAP_METER_LEAF, now.debug_traps, now.int3_traps, now.saves, high);
	__cpuid(METER_LEAF, now.instructions, high, now.reads, now.writes);
	return now;
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* Sleeps until the next turn is due. After a delay, the turns that were missed come at once. */
static void keep_pace(long rate)
{
	static long due;

	if (!rate)
		return;
	due = due ? due + SECOND / rate : now_ns();
	if (now_ns() < due)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / SECOND, due % SECOND }, NULL);
}

static void call(void)
{
	struct epoll_event event;

	if (epoll_wait(epoll, &event, 1, 0))
		err(1, "epoll_wait");
}

static void round_trip(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		err(1, "pipe");
}

static int by_instructions(const void *a, const void *b)
{
	return (int)(((const struct cost *)a)->instructions -
		     ((const struct cost *)b)->instructions);
}

/* The median leaves out the timer's interrupts. */
static void print_median(void (*work)(void), long count, long rate)
{
	struct cost *costs = calloc(count, sizeof(*costs)), median;

	if (!costs)
		err(1, "calloc");
	for (long i = 0; i < count; i++) {
		struct cost before, after;

		keep_pace(rate);
		before = read_meter();
		work();
		after = read_meter();
		costs[i] = (struct cost){ after.instructions - before.instructions,
					  after.reads - before.reads,
					  after.writes - before.writes,
					  after.debug_traps - before.debug_traps,
					  after.int3_traps - before.int3_traps,
					  after.saves - before.saves };
	}
	qsort(costs, count, sizeof(*costs), by_instructions);
	median = costs[count / 2];
	printf("\"instructions\":%u,\"reads\":%u,\"writes\":%u", median.instructions, median.reads,
	       median.writes);
	printf(",\"debug_traps\":%u,\"int3_traps\":%u,\"saves\":%u", median.debug_traps,
	       median.int3_traps, median.saves);
	free(costs);
}

static void calls(long count, long rate, int task_count, char **tasks)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS };
	int counters[MAX_TASKS];

	for (int i = 0; i < task_count; i++) {
		counters[i] = (int)syscall(SYS_perf_event_open, &attr, strtol(tasks[i], NULL, 0),
					   -1, -1, 0);
		if (counters[i] < 0)
			err(1, "counting task %s", tasks[i]);
	}
	print_median(call, count, rate);
	if (task_count)
		usleep(200000); /* for the last hits to get through */
	for (int i = 0; i < task_count; i++) {
		unsigned long instructions;

		if (read(counters[i], &instructions, sizeof(instructions)) < 0)
			err(1, "reading a counter");
		printf(",\"%s\":%lu", tasks[i], instructions);
	}
}

static void flood(long count, long rate)
{
	long start = now_ns();

	for (long i = 0; i < count; i++) {
		keep_pace(rate);
		call();
	}
	printf("\"rate\":%ld", count * SECOND / (now_ns() - start));
}

static void switches(long count, bool is_ordinary)
{
	char byte;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	/* The fair scheduler's arithmetic would vary from run to run. */
	if (!is_ordinary &&
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "SCHED_FIFO");
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	print_median(round_trip, count, 0);
}

static void launch(char **command)
{
	long start = now_ns();
	struct rusage used;
	char line[1024] = "";
	int messages[2], status;
	FILE *stream;
	pid_t child;

	if (pipe(messages))
		err(1, "pipe");
	child = fork();
	if (child == 0) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(messages[1], STDERR_FILENO);
		execvp(command[0], command);
		_exit(127);
	}
	close(messages[1]);
	stream = fdopen(messages[0], "r");
	while (fgets(line, sizeof(line), stream) && !strstr(line, ": tracing"))
		;
	printf("\"ns\":%ld", now_ns() - start);
	if (!feof(stream))
		kill(child, SIGINT);
	if (wait4(child, &status, 0, &used) < 0 || status)
		errx(1, "%s failed: %s", command[0], line);
	printf(",\"kib\":%ld", used.ru_maxrss);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	long count = argc > 2 ? strtol(argv[2], NULL, 0) : 0;
	long rate = argc > 3 ? strtol(argv[3], NULL, 0) : 0;

	epoll = epoll_create1(EPOLL_CLOEXEC);
	putchar('{');
	if (strcmp(mode, "launch") == 0)
		launch(argv + 2);
	else if (strcmp(mode, "calls") == 0 && count > 0 && argc >= 4 && argc <= 4 + MAX_TASKS)
		calls(count, rate, argc - 4, argv + 4);
	else if (strcmp(mode, "flood") == 0 && count > 0)
		flood(count, rate);
	else if (strcmp(mode, "switches") == 0 && count > 0)
		switches(count, argc > 3);
	else
		errx(2, "%s", usage);
	puts("}");
	return 0;
}
