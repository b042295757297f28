// SPDX-License-Identifier: GPL-2.0
#include "crashlog/log.h"
#include "model/branch.h"

#define MAX_OPEN 64

/* Its lines may come in any order, and more than once. */
struct report {
	u64 id;
	bool has_header, has_end;
	u64 ages; /* a bit for each branch that has come */
	struct report_line header;
	struct logged_place end, branches[LBRCAP_MAX_DEPTH][2];
};

/* The newest ones, up to the first that is missing. */
static unsigned int count_branches(const struct report *report)
{
	unsigned int count = 0;

	while (count < report->header.head.nr_branches && report->ages >> count & 1)
		count++;
	return count;
}

static bool is_whole(const struct report *report)
{
	return report->has_header && report->has_end &&
	       count_branches(report) == report->header.head.nr_branches;
}

static void add_place(struct kernel *kernel, const struct logged_place *place)
{
	const char *image = *place->module ? place->module : CORE_IMAGE;

	if (!place->size || !is_kernel_address(place->addr))
		return;
	symtab_insert(&kernel->symtab, place->addr - place->offset, place->size, place->name,
		      image);
	/* A module may have been loaded again since the last report. */
	if (*place->module)
		kernel_add_image(kernel, image, 0);
}

/* Each boot has its own addresses, and may be of another kernel. */
static void describe_kernel(struct crash_log *log, const struct report *report)
{
	struct kernel *kernel = log->locs->kernel;
	bool is_new = !kernel->release || log->load != report->header.load;

	if (is_new) {
		free(kernel->release);
		kernel->release = xstrdup(report->header.release);
		kernel_add_image(kernel, CORE_IMAGE, 0);
		log->load = report->header.load;
	}
	log->emit(log->sink, &(struct event){ EVENT_FORGET });
	symtab_free(&kernel->symtab);
	add_place(kernel, &report->end);
	for (size_t i = 0; i < 2 * count_branches(report); i++)
		add_place(kernel, &report->branches[i / 2][i % 2]);
}

static void yield_hit(struct crash_log *log, const struct report *report)
{
	struct lbrcap_hit head = report->header.head;
	AUTO_FREE struct buf record = { 0 };
	struct hit hit;

	head.site = report->header.at - AT_WARN;
	head.ip = report->end.addr;
	head.flags |= is_whole(report) ? 0 : HIT_INCOMPLETE;
	head.nr_branches = count_branches(report);
	head.header_size = sizeof(head);
	head.size = sizeof(head) + head.nr_branches * sizeof(struct lbrcap_branch);
	buf_add(&record, &head, sizeof(head));
	for (size_t i = 0; i < head.nr_branches; i++) {
		struct lbrcap_branch branch = { report->branches[i][0].addr,
						report->branches[i][1].addr };

		buf_add(&record, &branch, sizeof(branch));
	}
	describe_kernel(log, report);
	hit_decode(&hit, log->trace, record.data, record.len);
	hit.site->totals.hits++;
	log->trace->totals.delivered = ++log->trace->totals.hits;
	log->emit(log->sink, &(struct event){ EVENT_HIT, .hit = &hit });
}

static void close_report(struct crash_log *log, size_t index)
{
	AUTO_FREE struct report *report = log->open.at[index];

	memmove(&log->open.at[index], &log->open.at[index + 1],
		(--log->open.len - index) * sizeof(void *));
	table_mark(&log->done, report->id);
	log->nr_headless += !report->has_header;
	log->nr_incomplete += report->has_header && !is_whole(report);
	if (report->has_header)
		yield_hit(log, report);
}

static size_t open_report(struct crash_log *log, u64 id)
{
	for (size_t i = 0; i < log->open.len; i++)
		if (log->open.at[i]->id == id)
			return i;
	if (log->open.len == MAX_OPEN)
		close_report(log, 0);
	*vector_add(&log->open) = xzalloc(sizeof(struct report));
	vector_last(&log->open)->id = id;
	return log->open.len - 1;
}

static void take_line(void *context, const struct report_line *line)
{
	struct crash_log *log = context;
	struct report *report;
	size_t index;

	if (table_get(&log->done, line->id))
		return;
	index = open_report(log, line->id);
	report = log->open.at[index];
	if (line->kind == LINE_HEADER) {
		report->header = *line;
		report->has_header = true;
	} else if (line->kind == LINE_END) {
		report->end = line->places[0];
		report->has_end = true;
	} else {
		memcpy(report->branches[line->age], line->places, sizeof(line->places));
		report->ages |= 1ULL << line->age;
	}
	if (is_whole(report))
		close_report(log, index);
}

void crash_log_begin(struct crash_log *log)
{
	log->lines = (struct log_lines){ take_line, log };
	log->trace->branch_filter = BRANCH_ANY | BRANCH_KERNEL;
	for (enum site_at at = AT_WARN; at <= AT_PANIC; at++)
		*vector_add(&log->trace->sites) = (struct site){ 0, xstrdup(site_at_name(at)), at };
}

void crash_log_add(struct crash_log *log, const char *data, size_t size)
{
	log_lines_add(&log->lines, data, size);
}

void crash_log_end(struct crash_log *log)
{
	crash_log_add(log, "\n", 1);
	while (log->open.len)
		close_report(log, 0);
	free(log->open.at);
	table_drop(&log->done);
	buf_free(&log->lines.line);
	buf_free(&log->lines.broken);
}
