// SPDX-License-Identifier: GPL-2.0
/*
 * Samples a command's kernel branches through the kernel's own LBR driver, as "perf record -j"
 * does. Prints a line for each sample, of FROM/TO/MISPREDICTED/CYCLES/SPECULATION, newest first.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"

#define PAGE	  4096
#define RING_SIZE (1024UL * PAGE)

struct sample {
	struct perf_event_header header;
	__u64 count;
	struct perf_branch_entry entries[];
};

static void print_sample(const struct sample *sample)
{
	for (__u64 i = 0; i < sample->count; i++) {
		const struct perf_branch_entry *entry = &sample->entries[i];

		printf("%#llx/%#llx/%d/%d/%d ", entry->from, entry->to, (int)entry->mispred,
		       (int)entry->cycles, (int)entry->spec);
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = PERF_ATTR_SIZE_VER2,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.exclude_user = 1,
	};
	struct perf_event_mmap_page *ring;
	const struct sample *sample;
	int event, status;
	pid_t child;

	if (argc < 5)
		errx(2, "usage: sample_branches CPU PERIOD BRANCH_SAMPLE_TYPE COMMAND...");
	attr.sample_period = strtoull(argv[2], NULL, 0);
	attr.branch_sample_type = strtoull(argv[3], NULL, 0) | PERF_SAMPLE_BRANCH_KERNEL;
	child = start_stopped(argv + 4);
	event = (int)syscall(SYS_perf_event_open, &attr, child, strtol(argv[1], NULL, 0), -1, 0);
	if (event < 0) {
		warn("perf_event_open");
		kill(child, SIGKILL);
		return 1;
	}
	/* Writable and never consumed: the ring keeps the first samples, and doesn't wrap. */
	ring = mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	kill(child, SIGCONT);
	if (ring == MAP_FAILED || waitpid(child, &status, 0) < 0)
		err(1, "sampling");

	for (__u64 at = 0; at < ring->data_head; at += sample->header.size) {
		sample = (void *)ring + PAGE + at;
		if (sample->header.type == PERF_RECORD_SAMPLE)
			print_sample(sample);
	}
	return status != 0;
}
