// SPDX-License-Identifier: GPL-2.0
/*
 * Opens perf events around a command, and prints what they saw.
 *
 *	perf_events [--all | --cgroup FOLDER] [--cpu N] [--group] ATTR... -- COMMAND...
 *
 * An ATTR is a struct perf_event_attr in hex. Each gives a line "refused INDEX ERRNO", or a line
 * "count INDEX N N N" with the first words that it reads and, if --cpu was given, a line "sample
 *INDEX HEX" for each sample.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"

#define PAGE	   4096
#define RING_SIZE  (256UL * PAGE)
#define MAX_EVENTS 1024

static struct event {
	int fd;
	struct perf_event_mmap_page *ring;
} events[MAX_EVENTS];
static int nr_events, cpu = -1, cgroup = -1;
static bool everyone, grouped;

static void open_event(const char *hex, pid_t child)
{
	struct perf_event_attr attr = {};
	struct event *event = &events[nr_events];
	pid_t target = everyone ? -1 : child;

	for (size_t i = 0; i < sizeof(attr) && hex[0] && hex[1]; i++, hex += 2)
		((char *)&attr)[i] = (char)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	event->fd = (int)syscall(SYS_perf_event_open, &attr, cgroup < 0 ? target : cgroup, cpu,
				 grouped && nr_events ? events[0].fd : -1,
				 cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	if (event->fd < 0)
		printf("refused %d %d\n", nr_events, errno);
	/* Writable and never consumed: the ring keeps the first samples, and doesn't wrap. */
	else if (cpu >= 0 && attr.sample_period && attr.sample_type)
		event->ring = mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
				   event->fd, 0);
	if (event->ring == MAP_FAILED)
		err(1, "mmap");
	nr_events++;
}

static void report(int index)
{
	const struct event *event = &events[index];
	const struct perf_event_header *header;
	__u64 counts[16] = {};

	if (event->fd < 0)
		return;
	ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	if (read(event->fd, counts, sizeof(counts)) < 0)
		err(1, "read");
	printf("count %d %llu %llu %llu\n", index, counts[0], counts[1], counts[2]);

	for (__u64 at = 0; event->ring && at < event->ring->data_head; at += header->size) {
		header = (void *)event->ring + PAGE + at;
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		printf("sample %d", index);
		for (size_t i = 1; i < header->size / sizeof(__u64); i++)
			printf(" %llx", ((const __u64 *)header)[i]);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	int end = 1, status;
	pid_t child;

	while (end < argc && strcmp(argv[end], "--") != 0)
		end++;
	if (end >= argc - 1 || end > MAX_EVENTS)
		errx(2, "usage: perf_events [OPTION]... ATTR... -- COMMAND...");
	child = start_stopped(argv + end + 1);

	for (int i = 1; i < end; i++) {
		if (strcmp(argv[i], "--all") == 0)
			everyone = true;
		else if (strcmp(argv[i], "--group") == 0)
			grouped = true;
		else if (strcmp(argv[i], "--cpu") == 0)
			cpu = (int)strtol(argv[++i], NULL, 0);
		else if (strcmp(argv[i], "--cgroup") != 0)
			open_event(argv[i], child);
		else if ((cgroup = open(argv[++i], O_RDONLY)) < 0)
			err(1, "%s", argv[i]);
	}
	kill(child, SIGCONT);
	if (waitpid(child, &status, 0) < 0)
		err(1, "wait");
	for (int i = 0; i < nr_events; i++)
		report(i);
	return status != 0;
}
