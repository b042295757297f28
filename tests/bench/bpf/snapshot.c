// SPDX-License-Identifier: GPL-2.0
/* The leanest BPF program that delivers a history: the snapshot first, no filter, no wake-up. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <bpf/bpf_helpers.h>

#define MAX_CPUS  8
#define MAX_DEPTH 32

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

__u64 lost SEC(".data");
static struct perf_branch_entry snapshots[MAX_CPUS][MAX_DEPTH];

SEC("fentry")
int snapshot(void *context)
{
	void *entries = snapshots[bpf_get_smp_processor_id() % MAX_CPUS];
	__u64 size = bpf_get_branch_snapshot(entries, sizeof(snapshots[0]), 0);

	if (size > sizeof(snapshots[0]) ||
	    bpf_ringbuf_output(&ring, entries, size, BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&lost, 1);
	return 0;
}

char program_license[] SEC("license") = "GPL";
