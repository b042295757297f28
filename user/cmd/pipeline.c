// SPDX-License-Identifier: GPL-2.0
#include "analysis/cfg.h"
#include "analysis/summary.h"
#include "cmd/pipeline.h"
#include "output/advice.h"
#include "output/totals.h"
#include "recording/writer.h"

#define FLUSH_SIZE (64 << 10)

void report_init(struct report *report, const struct options *options)
{
	memset(report, 0, sizeof(*report));
	report->options = options;
	report->kernel.paths = &options->debug;
	report->places.kernel = &report->kernel;
	report->output.trace = &report->trace;
	report->output.places = &report->places;
}

void report_open(struct report *report)
{
	if (report->options->write)
		report->recorder = recorder_open(report->options, &report->trace, &report->places);
	output_open(&report->output, report->options);
}

void report_begin(struct report *report)
{
	if (report->recorder)
		recorder_begin(report->recorder);
	if (report->options->format == FORMAT_JSON)
		json_header(&report->output);
	if (report->options->summary)
		report->summary = summary_new(&report->trace, &report->places);
}

static void show(struct report *report, struct hit *hit)
{
	enum format format = report->options->format;

	if (report->summary)
		summary_add(report->summary, hit);
	else if (format == FORMAT_JSON)
		json_hit(&report->output, hit);
	else if (format == FORMAT_TEXT)
		text_hit(&report->output, hit);
	else
		brstack_hit(&report->output, hit);
}

void report_hit(struct report *report, struct hit *hit, const void *record)
{
	const struct options *options = report->options;

	report->received++;
	if (report->is_full ||
	    (options->mode == MODE_READ && !filter_passes(&options->filter, hit)))
		return;
	if (options->depth)
		hit->nr_branches = MIN(hit->nr_branches, options->depth);
	if (report->recorder && !recorder_hit(report->recorder, hit, record)) {
		report->is_full = true;
		return;
	}
	if (report->summary || options->format != FORMAT_NONE)
		show(report, hit);

	hit->site->shown++;
	report->stale += !!(hit->head.flags & LBRCAP_HIT_STALE);
	report->is_full = ++report->shown == options->count;
	if (report->output.buf.len >= FLUSH_SIZE)
		report_flush(report);
}

bool report_hits(struct report *report, const void *records, size_t size)
{
	struct hit hit;

	for (size_t at = 0, len; at < size; at += len) {
		const char *record = (const char *)records + at;

		len = hit_decode(&hit, &report->trace, record, size - at);
		if (!len)
			return false;
		report_hit(report, &hit, record);
	}
	return true;
}

/* brstack and dot have no syntax for an event, and a summary in text has one line for all losses.
 */
void report_loss(struct report *report, const struct loss *loss)
{
	const struct options *options = report->options;

	report->lost += loss->count;
	if (report->recorder && !recorder_loss(report->recorder, loss))
		report->is_full = true;
	if (options->format == FORMAT_JSON)
		json_loss(&report->output, loss);
	else if (options->format == FORMAT_TEXT && !options->summary && !report->is_full)
		text_loss(&report->output, loss);
	if (report->output.buf.len >= FLUSH_SIZE)
		report_flush(report);
}

bool report_detach(struct report *report, const struct detach *detach)
{
	if (detach->site >= report->trace.sites.len)
		return false;
	report->trace.sites.at[detach->site].is_detached = true;
	report->trace.sites.at[detach->site].detach_reason = detach->reason;
	if (report->recorder && !recorder_detach(report->recorder, detach))
		report->is_full = true;
	if (report->options->format == FORMAT_JSON)
		json_detach(&report->output, detach);
	else if (report->options->format == FORMAT_TEXT)
		text_detach(&report->output, detach);
	return true;
}

void report_flush(struct report *report)
{
	if (!output_flush(&report->output))
		report->is_full = true;
	if (report->recorder && !recorder_flush(report->recorder))
		report->is_full = true;
}

void report_forget(struct report *report)
{
	places_forget(&report->places);
	cfg_forget(&report->kernel);
	if (report->recorder)
		recorder_forget(report->recorder);
}

/* A loss has no place if the hits vanished on the way here, or if the module is an older one. */
static void settle_losses(struct report *report)
{
	const struct options *options = report->options;
	u64 lost = report->trace.totals.lost;

	if (options->mode == MODE_TRACE && lost > report->lost)
		report_loss(report, &(struct loss){ 0, lost - report->lost, UNKNOWN_CPU });
	if (lost && options->summary && options->format == FORMAT_TEXT)
		text_loss(&report->output, &(struct loss){ 0, lost, UNKNOWN_CPU });
}

bool report_end(struct report *report)
{
	const struct options *options = report->options;
	struct output *output = &report->output;
	bool is_whole = true;

	trace_settle(&report->trace, report->received);
	settle_losses(report);
	if (report->recorder)
		is_whole = recorder_end(report->recorder);
	if (report->summary)
		summary_finish(report->summary);
	if (options->format == FORMAT_DOT)
		summary_dot(report->summary, output);
	else if (options->summary && options->format == FORMAT_JSON)
		summary_json(report->summary, output);
	else if (options->summary)
		summary_text(report->summary, output);
	if (options->format == FORMAT_JSON)
		json_totals(output);

	if (!output_flush(output) || options->format != FORMAT_JSON || options->output)
		totals_say(&report->trace, &report->places);
	totals_advise(&report->trace, report->stale);
	return output_close(output) && is_whole;
}

void report_free(struct report *report)
{
	summary_free(report->summary);
	recorder_free(report->recorder);
	places_forget(&report->places);
	cfg_forget(&report->kernel);
	trace_free(&report->trace);
	kernel_free(&report->kernel);
	buf_free(&report->output.buf);
}
