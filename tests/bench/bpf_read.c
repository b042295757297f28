// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches bpf/snapshot.c and writes its raw records to /dev/null until SIGINT. Then prints,
 * as JSON, the totals and the last snapshot.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <bpf/libbpf.h>

static volatile sig_atomic_t stopped;
static struct perf_branch_entry last[32];
static size_t last_size, delivered;

static void stop(int signal)
{
	stopped = signal;
}

static int take(void *output, void *record, size_t size)
{
	delivered++;
	last_size = size;
	memcpy(last, record, size);
	return fwrite(record, 1, size, output) == size ? 0 : -1;
}

/* With both rings and every type recorded, the kernel needn't decode and filter the entries. */
static void turn_lbr_on(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = 1ULL << 46,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL |
				      PERF_SAMPLE_BRANCH_USER,
	};

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		if (syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0) < 0)
			err(1, "perf_event_open");
}

static void print_totals(const struct bpf_object *object)
{
	const struct bpf_map *globals = bpf_object__find_map_by_name(object, ".data");
	unsigned long lost;
	int key = 0;

	if (bpf_map__lookup_elem(globals, &key, sizeof(key), &lost, sizeof(lost), 0))
		err(1, "reading the losses");
	printf("{\"delivered\":%zu,\"lost\":%lu,\"last\":[", delivered, lost);
	for (size_t i = 0; i < last_size / sizeof(last[0]); i++)
		printf("%s[%llu,%llu]", i ? "," : "", last[i].from, last[i].to);
	puts("]}");
}

int main(int argc, char **argv)
{
	struct bpf_program *program;
	struct ring_buffer *reader;
	struct bpf_object *object;
	struct bpf_map *ring;

	if (argc != 5)
		errx(2, "usage: bpf_read OBJECT FUNCTION entry|return RING_BYTES");
	object = bpf_object__open(argv[1]);
	if (!object)
		err(1, "%s", argv[1]);
	program = bpf_object__next_program(object, NULL);
	ring = bpf_object__find_map_by_name(object, "ring");
	if (strcmp(argv[3], "return") == 0)
		bpf_program__set_expected_attach_type(program, BPF_TRACE_FEXIT);
	turn_lbr_on();
	if (bpf_map__set_max_entries(ring, strtoul(argv[4], NULL, 0)) ||
	    bpf_program__set_attach_target(program, 0, argv[2]) || bpf_object__load(object) ||
	    !bpf_program__attach(program))
		err(1, "attaching");
	reader = ring_buffer__new(bpf_map__fd(ring), take, fopen("/dev/null", "w"), NULL);
	if (!reader)
		err(1, "mapping the ring");

	signal(SIGINT, stop);
	warnx("tracing");
	while (ring_buffer__consume(reader) >= 0 && !stopped)
		usleep(10000);
	ring_buffer__consume(reader);
	print_totals(object);
	return 0;
}
