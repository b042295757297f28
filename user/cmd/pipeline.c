// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/cfg.h"
#include "base/say.h"
#include "cmd/command_line.h"
#include "cmd/pipeline.h"
#include "output/totals.h"
#include "recording/writer.h"
#include "sites/recorded.h"
#include "symbols/generated.h"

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

void pipeline_init(struct pipeline *pipeline, const struct options *options)
{
	*pipeline = (struct pipeline){ options, options->filter, .kernel.paths = &options->debug };
	pipeline->locs.kernel = &pipeline->kernel;
	pipeline->output = (struct output){ &pipeline->trace,	&pipeline->locs, &pipeline->summary,
					    options->insn,	options->tree,	 options->verbose,
					    options->wall_clock };
	pipeline->names_thunks = options->mode == MODE_TRACE && thunks_are_made();
	pipeline->trace.is_about_failures = options->why;
	pipeline->summary = (struct summary){ &pipeline->trace, &pipeline->locs };
}

void pipeline_open_kernel(struct pipeline *pipeline)
{
	const struct site_query *query = &pipeline->options->query;

	kernel_open(&pipeline->kernel, &pipeline->options->debug,
		    query->watches.len || query->tracepoints.len);
	if (!pipeline->kernel.symtab.hidden && !debuginfo_check_paths(&pipeline->kernel))
		exit(EXIT_FAILURE);
	if (access("/sys/kernel/notes", F_OK))
		say("/sys isn't mounted, or is masked, so no debug information or types are used");
}

static void add_sink(struct pipeline *pipeline, const struct sink_ops *ops, void *state)
{
	*vector_add(&pipeline->sinks) = (struct sink){ ops, state };
}

/* The writer is first: a hit that it has no room for isn't shown either. */
void pipeline_open(struct pipeline *pipeline)
{
	const struct options *options = pipeline->options;
	bool is_about_failures = pipeline->trace.is_about_failures;

	if (options->write)
		add_sink(pipeline, &writer_ops,
			 writer_open(options->write, options->max_size, options->overwrite,
				     &pipeline->trace, &pipeline->locs));
	if (options->summary && !is_about_failures)
		add_sink(pipeline, &summary_ops, &pipeline->summary);
	if (options->format != FORMAT_NONE) {
		open_output(&pipeline->output, options);
		add_sink(pipeline, options_sink(options, is_about_failures), &pipeline->output);
	}
}

void pipeline_begin(struct pipeline *pipeline)
{
	const struct options *options = pipeline->options;

	/* A log's reports may be of several kernels, and each names its own. */
	if (options->format == FORMAT_TEXT && (options->read || options->write) &&
	    !pipeline->kernel.is_from_log)
		output_printf(&pipeline->output, FAINT, "recorded on Linux %s\n\n",
			      pipeline->kernel.release);
	vector_for_each(sink, &pipeline->sinks)
		if (sink->ops->begin)
			sink->ops->begin(sink->state);
}

/* A hit that one sink has no room for doesn't reach the later ones. */
static void deliver(struct pipeline *pipeline, const struct event *event)
{
	vector_for_each(sink, &pipeline->sinks)
		if (sink->ops->event && !(event->type == EVENT_HIT && pipeline->trace.is_full))
			sink->ops->event(sink->state, event);
}

static void forget_addresses(struct pipeline *pipeline)
{
	locations_forget(&pipeline->locs);
	cfg_forget(&pipeline->kernel);
	output_forget(&pipeline->output);
}

static bool is_chosen(struct pipeline *pipeline, const struct hit *hit)
{
	struct site *site = hit->site;

	if (!site->is_judged)
		site->is_chosen =
			query_chooses(&pipeline->options->query, &pipeline->kernel.symtab, site);
	site->is_judged = true;
	return site->is_chosen && filter_passes(&pipeline->filter, hit);
}

/* Returns whether any name has changed. */
static bool name_generated_code(struct pipeline *pipeline, const struct hit *hit)
{
	bool has_changed = pipeline->kernel.has_stale_bpf && bpf_rename(&pipeline->kernel, hit);

	return (pipeline->names_thunks && thunks_name(&pipeline->kernel, hit)) || has_changed;
}

static void take_hit(struct pipeline *pipeline, const struct event *event)
{
	const struct options *options = pipeline->options;
	struct hit *hit = event->hit;

	pipeline->received++;
	if (hit_is_stepped(hit))
		stepped_calls_claim_path(&pipeline->stepped, hit);
	if (pipeline->trace.is_full || (options->mode == MODE_READ && !is_chosen(pipeline, hit)))
		return;
	if (name_generated_code(pipeline, hit)) {
		forget_addresses(pipeline);
		deliver(pipeline, &(struct event){ EVENT_FORGET });
	}
	if (hit_is_stepped(hit))
		stepped_calls_analyse(&pipeline->stepped, &pipeline->kernel, hit);
	if (pipeline->trace.is_about_failures && !hit->explanation)
		return;
	if (options->session.depth)
		hit->nr_branches = MIN(hit->nr_branches, options->session.depth);
	deliver(pipeline, event);
	if (pipeline->trace.is_full)
		return;
	hit->site->shown++;
	pipeline->stale += !!(hit->head.flags & LBRCAP_HIT_STALE);
	pipeline->trace.is_full = ++pipeline->shown == options->session.count;
}

void pipeline_flush(struct pipeline *pipeline)
{
	pipeline->trace.is_full |= !output_flush(&pipeline->output);
	deliver(pipeline, &(struct event){ EVENT_FLUSH });
}

void pipeline_event(void *sink, const struct event *event)
{
	struct pipeline *pipeline = sink;

	if (event->type == EVENT_LOSS) {
		pipeline->lost += event->loss->count;
	} else if (event->type == EVENT_DETACH) {
		pipeline->trace.sites.at[event->detach->site].is_detached = true;
		pipeline->trace.sites.at[event->detach->site].detach_reason = event->detach->reason;
	} else if (event->type == EVENT_FORGET) {
		forget_addresses(pipeline);
	}
	if (event->type == EVENT_HIT)
		take_hit(pipeline, event);
	else if (event->type == EVENT_PATH)
		stepped_calls_add_part(&pipeline->stepped, event->part);
	else if (event->type != EVENT_FLUSH)
		deliver(pipeline, event);
	if (event->type == EVENT_FLUSH || pipeline->output.buf.len >= FLUSH_SIZE)
		pipeline_flush(pipeline);
}

void pipeline_report(struct pipeline *pipeline)
{
	deliver(pipeline, &(struct event){ EVENT_REPORT });
	pipeline_flush(pipeline);
	say("so far: %llu hit%s delivered, %llu lost%s", pipeline->shown, plural(pipeline->shown),
	    pipeline->lost,
	    pipeline->options->summary ? "" : "; with --summary, their paths would be printed too");
}

bool pipeline_end(struct pipeline *pipeline)
{
	const struct options *options = pipeline->options;
	struct loss rest = { .cpu = UNKNOWN_CPU };

	/* No event tells of hits that vanished on the way here, or that an older module lost. */
	trace_settle(&pipeline->trace, pipeline->received);
	rest.count = pipeline->trace.totals.lost - pipeline->lost;
	if (options->mode == MODE_TRACE && pipeline->trace.totals.lost > pipeline->lost)
		pipeline_event(pipeline, &(struct event){ EVENT_LOSS, .loss = &rest });
	vector_for_each(sink, &pipeline->sinks)
		if (sink->ops->end)
			sink->ops->end(sink->state);

	if (!output_flush(&pipeline->output) || options->format != FORMAT_JSON || options->output)
		totals_say(&pipeline->trace, &pipeline->locs);
	totals_advise(&pipeline->trace, pipeline->stale);
	return output_close(&pipeline->output) && !pipeline->trace.has_failed;
}

void pipeline_free(struct pipeline *pipeline)
{
	summary_free(&pipeline->summary);
	stepped_calls_free(&pipeline->stepped);
	forget_addresses(pipeline);
	trace_free(&pipeline->trace);
	kernel_free(&pipeline->kernel);
	buf_free(&pipeline->output.buf);
	free(pipeline->sinks.at);
}
