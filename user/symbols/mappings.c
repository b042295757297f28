// SPDX-License-Identifier: GPL-2.0
/*
 * A short-lived process is gone from /proc before its hits are read. So perf reports each fork
 * and executable mmap as it happens, and /proc is asked only about what was there before.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <linux/perf_event.h>

#include "arch/x86/abi.h"
#include "base/io.h"
#include "base/say.h"
#include "base/table.h"
#include "symbols/elfsyms.h"
#include "symbols/mappings.h"

#define RING_SIZE	(32UL * PAGE)
#define MAX_PROCESSES	2048 /* in each of two generations */
#define MAX_MAPPINGS	1024 /* of one process */
#define MAX_FILES	64
#define MAX_ANCESTORS	16
#define INITIAL_PID_NS	0xeffffffcU
#define MAX_PERF_RECORD (2 * PAGE)
#define PERF_MMAP2_PATH 72

struct process {
	VECTOR(struct mapping) mappings;
	u32 parent;
	u64 forked_ns;
	bool has_read_proc, has_read_proc_first; /* before any hit */
};

struct mappings {
	VECTOR(struct perf_event_mmap_page *) rings;
	struct table processes, older_processes;
	struct table files; /* struct elfsyms, by path and inode */
};

static void free_process(void *value)
{
	struct process *process = value;

	vector_for_each(mapping, &process->mappings)
		free(mapping->path);
	free(process->mappings.at);
	free(process);
}

static struct process *get_process(struct mappings *mappings, u32 pid)
{
	struct process *process = table_get(&mappings->processes, pid);

	if (!process)
		process = table_get(&mappings->older_processes, pid);
	if (!process)
		table_put(&mappings->processes, pid, process = xzalloc(sizeof(*process)));
	return process;
}

static void add_mapping(struct process *process, struct mapping mapping, const char *path)
{
	if (process->mappings.len == MAX_MAPPINGS) {
		free(process->mappings.at[0].path);
		memmove(process->mappings.at, process->mappings.at + 1,
			--process->mappings.len * sizeof(mapping));
	}
	mapping.path = xstrdup(path);
	mapping.id =
		hash_mix(hash_string(path) + mapping.inode, mapping.start - mapping.offset) | 1;
	*vector_add(&process->mappings) = mapping;
}

static void read_proc(struct process *process, u32 pid)
{
	AUTO_FREE char *path = xprintf("/proc/%u/maps", pid);
	AUTO_FREE char *text = read_file(path, NULL);
	char *rest = text, *line;

	process->has_read_proc = true;
	while ((line = strsep(&rest, "\n"))) {
		struct mapping mapping = { 0 };
		char access[5];
		int name = 0;

		/* NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers */
		if (sscanf(line, "%llx-%llx %4s %llx %*s %llu %n", &mapping.start, &mapping.end,
			   access, &mapping.offset, &mapping.inode, &name) == 5 &&
		    strchr(access, 'x'))
			add_mapping(process, mapping, line + name);
	}
}

/* The layouts are in linux/perf_event.h. Each record ends with its time. */
static void take_record(struct mappings *mappings, const struct perf_event_header *header)
{
	const u32 *ids = (const u32 *)(header + 1);
	const u64 *fields = (const u64 *)(ids + 2);
	u64 time_ns = ((const u64 *)header)[header->size / 8 - 1];

	if (header->type == PERF_RECORD_MMAP2) {
		struct mapping mapping = { fields[0], fields[0] + fields[1], fields[2], fields[4],
					   time_ns };

		add_mapping(get_process(mappings, ids[0]), mapping,
			    (const char *)header + PERF_MMAP2_PATH);
	} else if (header->type == PERF_RECORD_FORK && ids[0] != ids[1]) {
		struct process *child = get_process(mappings, ids[0]);

		child->parent = ids[1];
		child->forked_ns = time_ns;
	}
}

static void drain(struct mappings *mappings, struct perf_event_mmap_page *ring)
{
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
	const u64 *words = (const u64 *)((const char *)ring + PAGE);
	union {
		struct perf_event_header header;
		u64 words[MAX_PERF_RECORD / 8];
	} record;

	for (; tail < head; tail += record.header.size) {
		record.words[0] = words[tail % RING_SIZE / 8];
		if (record.header.size > sizeof(record))
			continue;
		for (size_t i = 1; i < record.header.size / 8; i++)
			record.words[i] = words[(tail / 8 + i) % (RING_SIZE / 8)];
		take_record(mappings, &record.header);
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

void mappings_update(struct mappings *mappings)
{
	if (mappings->processes.len > MAX_PROCESSES) {
		table_clear(&mappings->older_processes, free_process);
		mappings->older_processes = mappings->processes;
		memset(&mappings->processes, 0, sizeof(mappings->processes));
	}
	vector_for_each_pointer(ring, &mappings->rings)
		drain(mappings, ring);
}

static int open_event(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
}

struct mappings *mappings_open(const u32 *pids, size_t nr_pids)
{
	struct mappings *mappings;
	struct stat ns;

	if (stat("/proc/self/ns/pid", &ns) == 0 && ns.st_ino != INITIAL_PID_NS) {
		say("user addresses get no names: hits carry the host's PIDs, and this is a container");
		return NULL;
	}
	mappings = xzalloc(sizeof(*mappings));
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		int fd = open_event(cpu);
		void *ring;

		if (fd < 0)
			continue;
		ring = mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (ring != MAP_FAILED)
			*vector_add(&mappings->rings) = ring;
		close(fd); /* the mapping keeps the event */
	}
	for (size_t i = 0; i < nr_pids; i++) {
		struct process *process = get_process(mappings, pids[i]);

		read_proc(process, pids[i]);
		process->has_read_proc_first = true;
	}
	return mappings;
}

/*
 * The latest that was there at that time. What /proc shows has no time, so it comes last, and
 * counts for nothing if it may be what has replaced the one in question.
 */
static const struct mapping *latest(const struct process *process, u64 addr, u64 time_ns)
{
	const struct mapping *best = NULL;
	bool replaced = false;

	vector_for_each(mapping, &process->mappings) {
		if (addr < mapping->start || addr >= mapping->end)
			continue;
		if (mapping->since_ns > time_ns)
			replaced = !process->has_read_proc_first;
		else if (mapping->since_ns >= process->forked_ns &&
			 (!best || mapping->since_ns >= best->since_ns))
			best = mapping;
	}
	return best && (best->since_ns || !replaced) ? best : NULL;
}

const struct mapping *mappings_find(struct mappings *mappings, u32 pid, u64 addr, u64 time_ns)
{
	for (int generation = 0; pid && generation < MAX_ANCESTORS; generation++) {
		struct process *process = get_process(mappings, pid);
		const struct mapping *mapping;

		if (process->forked_ns > time_ns) /* the PID has been used again */
			break;
		if (!process->parent && !process->has_read_proc)
			read_proc(process, pid);
		mapping = latest(process, addr, time_ns);
		if (mapping) /* anonymous memory has no name */
			return *mapping->path && !starts_with(mapping->path, "//") ? mapping : NULL;
		pid = process->parent;
		time_ns = process->forked_ns;
	}
	return NULL;
}

/* The path is the process's own: it may be in a container, and the file may have been replaced. */
static struct elfsyms *load_file(const struct mapping *mapping, u32 pid)
{
	char *paths[] = {
		xprintf("/proc/%u/map_files/%llx-%llx", pid, mapping->start, mapping->end),
		xprintf("/proc/%u/root%s", pid, mapping->path),
		xstrdup(mapping->path),
	};
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct stat file;

		if (fd < 0 && stat(paths[i], &file) == 0 && S_ISREG(file.st_mode) &&
		    file.st_ino == mapping->inode)
			fd = open(paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		free(paths[i]);
	}
	return elfsyms_load(fd);
}

char *mapping_label(struct mappings *mappings, const struct mapping *mapping, u32 pid, u64 addr)
{
	u64 key = hash_mix(hash_string(mapping->path), mapping->inode);
	u64 offset = addr - mapping->start + mapping->offset;
	struct elfsyms *file = table_get(&mappings->files, key);
	char *label;

	if (!file) {
		if (mappings->files.len == MAX_FILES)
			table_clear(&mappings->files, elfsyms_free);
		table_put(&mappings->files, key, file = load_file(mapping, pid));
	}
	label = elfsyms_label(file, offset);
	if (label)
		return label;
	return xprintf(*mapping->path == '[' ? "%s+0x%llx" : "[%s]+0x%llx", basename(mapping->path),
		       offset);
}
