// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/say.h"
#include "cmd/read_log.h"
#include "crashlog/log.h"
#include "sites/recorded.h"

#define READ_SIZE (64 << 10)

struct log_run {
	struct pipeline *pipeline;
	bool has_begun;
};

/* The output begins at the first report, so that any other file leaves none behind. */
static void take_event(void *sink, const struct event *event)
{
	struct log_run *run = sink;

	if (!run->has_begun) {
		pipeline_open(run->pipeline);
		pipeline_begin(run->pipeline);
	}
	run->has_begun = true;
	pipeline_event(run->pipeline, event);
}

/* Returns 0 or an errno. It may be "dmesg -w", which never ends. */
static int read_rest(struct crash_log *log, const struct log_run *run, int fd)
{
	AUTO_FREE char *data = xzalloc(READ_SIZE);
	bool is_stream = lseek(fd, 0, SEEK_CUR) <= 0;
	ssize_t got;

	do {
		if (run->has_begun)
			pipeline_flush(run->pipeline);
		log->trace->is_cut_short = is_stream && log->trace->is_full;
		got = log->trace->is_cut_short ? 0 : read(fd, data, READ_SIZE);
		if (got < 0)
			return errno;
		crash_log_add(log, data, got);
	} while (got);
	return 0;
}

bool read_log(struct pipeline *pipeline, const char *name, int fd, const struct buf *first)
{
	struct log_run run = { pipeline };
	struct crash_log log = { &pipeline->trace, &pipeline->locs, take_event, &run };
	int error;

	if (query_chooses_sites(&pipeline->options->query)) {
		say("%s is not an lbrcap recording, and so has no sites to choose", name);
		return false;
	}
	pipeline->kernel.is_from_log = true;
	if (!debuginfo_check_paths(&pipeline->kernel))
		return false;
	crash_log_begin(&log);
	crash_log_add(&log, first->data, first->len);
	error = read_rest(&log, &run, fd);
	crash_log_end(&log);
	if (error)
		say("can't read %s: %s", name, strerror(error));
	if (log.nr_incomplete)
		say("%s lacks lines of %llu report%s, or has them cut off\n  save the whole log, as with 'journalctl -k --no-pager'",
		    name, log.nr_incomplete, plural(log.nr_incomplete));
	if (log.nr_headless)
		say("skipping %llu report%s whose first line isn't whole in %s", log.nr_headless,
		    plural(log.nr_headless), name);
	else if (!run.has_begun && !error)
		say("%s is not an lbrcap recording, and no log with a report of lbrcap's\n"
		    "  recordings are made with --write, and reports after 'insmod lbrcap.ko crash=1'",
		    name);
	return run.has_begun && pipeline_end(pipeline) && !error;
}
