// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/cfg.h"
#include "analysis/summary.h"
#include "base/say.h"
#include "cmd/pipeline.h"
#include "output/totals.h"
#include "recording/writer.h"

#define FLUSH_SIZE (64 << 10)

/* @path may be NULL, or "-" for @standard_fd. */
static bool is_file(const struct stat *file, const char *path, int standard_fd)
{
	struct stat other;

	if (!path || (strcmp(path, "-") == 0 ? fstat(standard_fd, &other) : stat(path, &other)))
		return false;
	return file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

void open_output(struct output *output, const struct options *options)
{
	struct stat file;

	output_open(output, options->output);
	if (fstat(output->fd, &file) || !S_ISREG(file.st_mode))
		return;
	if (is_file(&file, options->read, STDIN_FILENO) ||
	    is_file(&file, options->write, STDOUT_FILENO))
		die_usage("the output would overwrite the recording");
	if (is_file(&file, options->debug.vmlinux, -1))
		die_usage("the output would overwrite %s", options->debug.vmlinux);
}

void report_init(struct report *report, const struct options *options)
{
	*report = (struct report){ options, .kernel.paths = &options->debug };
	report->places.kernel = &report->kernel;
	report->output =
		(struct output){ &report->trace, &report->places, &report->summary, options->insn };
	report->summary = (struct summary){ &report->trace, &report->places };
}

void report_find_sites(struct report *report)
{
	kernel_open(&report->kernel, &report->options->debug);
	if (!report->kernel.symtab.hidden && !debuginfo_check_paths(&report->kernel))
		exit(EXIT_FAILURE);
	sites_resolve(&report->trace, &report->kernel, &report->options->query);
}

static void add_sink(struct report *report, const struct sink_ops *ops, void *state)
{
	*vector_add(&report->sinks) = (struct sink){ ops, state };
}

/* The writer is first: a hit that it has no room for isn't shown either. */
void report_open(struct report *report)
{
	const struct options *options = report->options;

	if (options->write)
		add_sink(report, &recorder_ops,
			 recorder_open(options->write, options->max_size, &report->trace,
				       &report->places));
	if (options->summary)
		add_sink(report, &summary_ops, &report->summary);
	if (options->sink) {
		open_output(&report->output, options);
		add_sink(report, options->sink, &report->output);
	}
}

void report_begin(struct report *report)
{
	vector_for_each(sink, &report->sinks)
		if (sink->ops->begin)
			sink->ops->begin(sink->state);
}

/* Returns false if the event is a hit that a sink has refused. The later sinks don't see that. */
static bool deliver(struct report *report, const struct event *event)
{
	vector_for_each(sink, &report->sinks) {
		if (!sink->ops->event || sink->ops->event(sink->state, event))
			continue;
		report->trace.is_full = true;
		if (event->type == EVENT_HIT)
			return false;
	}
	return true;
}

static void take_hit(struct report *report, const struct event *event)
{
	const struct options *options = report->options;
	struct hit *hit = event->hit;

	report->received++;
	if (report->trace.is_full ||
	    (options->mode == MODE_READ && !filter_passes(&options->filter, hit)))
		return;
	if (options->session.depth)
		hit->nr_branches = MIN(hit->nr_branches, options->session.depth);
	if (!deliver(report, event))
		return;
	hit->site->shown++;
	report->stale += !!(hit->head.flags & LBRCAP_HIT_STALE);
	report->trace.is_full = ++report->shown == options->session.count;
}

static void forget_addresses(struct report *report)
{
	places_forget(&report->places);
	cfg_forget(&report->kernel);
	output_forget(&report->output);
}

void report_flush(struct report *report)
{
	report->trace.is_full |= !output_flush(&report->output);
	deliver(report, &(struct event){ EVENT_FLUSH });
}

bool report_event(void *sink, const struct event *event)
{
	struct report *report = sink;

	if (event->type == EVENT_LOSS) {
		report->lost += event->loss->count;
	} else if (event->type == EVENT_DETACH) {
		report->trace.sites.at[event->detach->site].is_detached = true;
		report->trace.sites.at[event->detach->site].detach_reason = event->detach->reason;
	} else if (event->type == EVENT_FORGET) {
		forget_addresses(report);
	}
	if (event->type == EVENT_HIT)
		take_hit(report, event);
	else if (event->type != EVENT_FLUSH)
		deliver(report, event);
	if (event->type == EVENT_FLUSH || report->output.buf.len >= FLUSH_SIZE)
		report_flush(report);
	return !report->trace.is_full;
}

bool report_end(struct report *report)
{
	const struct options *options = report->options;
	struct loss rest = { .cpu = UNKNOWN_CPU };
	bool is_whole = true;

	/* No event has told of the hits that vanished on the way here, or that an older module
	 * lost. */
	trace_settle(&report->trace, report->received);
	rest.count = report->trace.totals.lost - report->lost;
	if (options->mode == MODE_TRACE && report->trace.totals.lost > report->lost)
		report_event(report, &(struct event){ EVENT_LOSS, .loss = &rest });
	vector_for_each(sink, &report->sinks)
		is_whole &= !sink->ops->end || sink->ops->end(sink->state);

	if (!output_flush(&report->output) || options->format != FORMAT_JSON || options->output)
		totals_say(&report->trace, &report->places);
	totals_advise(&report->trace, report->stale);
	return output_close(&report->output) && is_whole;
}

void report_free(struct report *report)
{
	summary_free(&report->summary);
	forget_addresses(report);
	trace_free(&report->trace);
	kernel_free(&report->kernel);
	buf_free(&report->output.buf);
	free(report->sinks.at);
}
