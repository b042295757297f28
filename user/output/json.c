// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"
#include "output/call.h"
#include "output/json.h"
#include "output/listing.h"
#include "output/params.h"

#define SCHEMA	   1
#define MAX_CACHED 32768

struct name_keys {
	const char *sym, *module, *src, *inlined;
};

static const struct name_keys plain_keys = { "sym", "module", "src", "inlined" };
static const struct name_keys from_keys = { "from_sym", "from_module", "from_src", "from_inlined" };
static const struct name_keys to_keys = { "to_sym", "to_module", "to_src", "to_inlined" };

/* The symbol of @loc, and the source line of @line, which differ only in a stack. */
static void add_names(struct buf *buf, const struct name_keys *keys, const struct location *loc,
		      const struct location *line)
{
	const struct frame *frames = line->srcline.at;

	json_string(buf, keys->sym, loc->is_named ? loc->label : NULL);
	json_string(buf, keys->module, loc->module);
	json_string(buf, keys->src, location_line(line));
	if (line->srcline.len < 2)
		return;
	json_open(buf, keys->inlined, '[');
	for (size_t i = 0; i + 1 < line->srcline.len; i++) {
		json_open(buf, NULL, '{');
		json_string(buf, "function", frames[i].function ? frames[i].function : "?");
		json_string(buf, "called_at", frames[i + 1].line);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

/* Names are most of a hit's text, so those of a branch's end are escaped only once. */
static void add_cached_names(struct output *output, const struct name_keys *keys,
			     const struct location *loc)
{
	u64 key = 2 * loc->id + (keys == &to_keys);
	char *names = table_get(&output->json_names, key);

	if (!names) {
		struct buf members = { 0 };

		if (output->json_names.len == MAX_CACHED)
			output_forget(output);
		add_names(&members, keys, loc, loc);
		table_put(&output->json_names, key, names = buf_string(&members));
	}
	json_splice(&output->buf, names);
}

void json_ends(struct output *output, const struct location *from, const struct location *to)
{
	json_hex(&output->buf, "from", from->addr);
	if (to)
		json_hex(&output->buf, "to", to->addr);
	add_cached_names(output, &from_keys, from);
	if (to)
		add_cached_names(output, &to_keys, to);
}

void json_result(struct buf *buf, struct result result)
{
	if (result.has_value && !result.is_huge && result.value >= -JSON_MAX_INT &&
	    result.value <= JSON_MAX_INT)
		buf_printf(json_key(buf, "retval"), "%lld", result.value);
	if (errno_name(result.error))
		json_string(buf, "errno", errno_name(result.error));
	else if (result.error)
		buf_printf(json_key(buf, "errno"), "\"%u\"", result.error);
}

void json_place(struct output *output, const struct location *loc, const struct location *line)
{
	json_hex(&output->buf, "ip", loc->addr);
	add_names(&output->buf, &plain_keys, loc, line);
}

void json_address(struct output *output, u64 addr)
{
	const struct location *loc = locations_get(output->locs, addr);

	json_place(output, loc, loc);
}

static void add_watched(struct buf *buf, const struct site *site)
{
	json_hex(buf, "address", site->addr);
	json_unsigned(buf, "size", site->watch_size);
}

void json_site(struct output *output, const struct site *site)
{
	json_string(&output->buf, "probe", site->probe);
	if (site_is_code(site))
		json_address(output, site->addr);
	else if (site_is_watch(site))
		add_watched(&output->buf, site);
	json_string(&output->buf, "at", site_at_name(site->at));
}

void json_header(void *sink)
{
	struct output *output = sink;
	const struct trace *trace = output->trace;
	struct buf *buf = &output->buf;

	json_begin_line(buf, "header");
	json_unsigned(buf, "schema", SCHEMA);
	json_string(buf, "kernel", output->locs->kernel->release);
	if (trace->lbr.kind) {
		AUTO_FREE char *lbr = lbr_name(&trace->lbr),
			       *types = branch_filter_name(trace->branch_filter);

		json_string(buf, "lbr", lbr);
		json_unsigned(buf, "depth", trace->lbr.depth);
		json_string(buf, "branch", types);
		if (trace->branch_filter & BRANCH_USER)
			json_bool(buf, "user", true);
	}
	if (!output->locs->kernel->is_from_log)
		buf_printf(json_key(buf, "boot_time_ns"), "\"%llu\"", trace->boot_time_ns);
	json_end_line(buf);
}

static void add_flags(struct buf *buf, const struct hit *hit)
{
	static const char *const names[] = { "stale", "disturbed", "exhausted", "cut", "shared" };

	json_open(buf, "flags", '[');
	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (hit->head.flags & 1 << bit)
			json_string(buf, NULL, names[bit]);
	if (hit_is_unfinished(hit))
		json_string(buf, NULL, "unfinished");
	if (hit->head.flags & HIT_INCOMPLETE)
		json_string(buf, NULL, "incomplete");
	buf_char(buf, ']');
}

void json_flags_args_and_stack(struct output *output, const struct hit *hit)
{
	struct locations *locs = output->locs;
	struct buf *buf = &output->buf;

	add_flags(buf, hit);
	if (hit->head.nr_args) {
		json_open(buf, "args", '[');
		for (size_t i = 0; i < hit->head.nr_args; i++)
			json_hex(buf, NULL, hit->args[i]);
		buf_char(buf, ']');
	}
	json_params(buf, hit);
	if (!hit->head.nr_stack)
		return;
	json_open(buf, "stack", '[');
	for (size_t i = 0; i < hit->head.nr_stack; i++) {
		json_open(buf, NULL, '{');
		json_place(output, locations_in_hit(locs, hit, hit->stack[i]),
			   locations_stack_call(locs, hit, i));
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

static void add_listing(struct buf *buf, const struct listing *listing)
{
	if (!listing)
		return;
	json_open(buf, "insns", '[');
	for (size_t i = 0; i < listing->len; i++) {
		json_open(buf, NULL, '{');
		json_hex(buf, "ip", listing->lines[i].addr);
		json_string(buf, "text", listing->lines[i].text);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

static void add_branches(struct output *output, const struct hit *hit)
{
	struct run after = run_to_hit(0, hit);
	struct buf *buf = &output->buf;

	json_open(buf, "branches", '[');
	for (size_t i = 0; i < hit->nr_branches; i++) {
		struct lbrcap_branch branch = hit_branch(hit, i);

		json_open(buf, NULL, '{');
		json_ends(output, locations_in_hit(output->locs, hit, branch.from),
			  locations_in_hit(output->locs, hit, branch.to));
		if (hit->caps & LBRCAP_CAP_MISPREDICT)
			json_bool(buf, "mispredicted", branch.flags & LBRCAP_BRANCH_MISPREDICTED);
		if (branch.cycles)
			json_unsigned(buf, "cycles", branch.cycles);
		if (hit->caps & LBRCAP_CAP_TYPE)
			json_string(buf, "type", branch_type(branch.flags)->name);
		if (branch.flags & LBRCAP_BRANCH_IN_TX)
			json_bool(buf, "in_tx", true);
		if (branch.flags & LBRCAP_BRANCH_ABORT)
			json_bool(buf, "abort", true);
		if (hit_is_stepped(hit) && branch.flags & BRANCH_SKIPPED)
			json_bool(buf, "skipped", true);
		after.start = branch.to;
		if (output->shows_insns)
			add_listing(buf, listing_of(output, after));
		after = (struct run){ 0, branch.from, branch.to };
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

void json_begin_hit(struct buf *buf, const char *type, const struct hit *hit)
{
	json_begin_line(buf, type);
	json_unsigned(buf, "time_ns", hit->head.time_ns);
	json_unsigned(buf, "cpu", hit->head.cpu);
	json_unsigned(buf, "pid", hit->head.pid);
	json_unsigned(buf, "tid", hit->head.tid);
	json_string(buf, "comm", hit->comm);
}

static void add_hit(struct output *output, const struct hit *hit)
{
	struct buf *buf = &output->buf;

	json_begin_hit(buf, "hit", hit);
	json_string(buf, "probe", hit->site->probe);
	json_string(buf, "at", site_at_name(hit->site->at));
	if (output->locs->kernel->is_from_log)
		json_string(buf, "kernel", output->locs->kernel->release);
	else
		json_string(buf, "attach", trigger_name(hit->site->trigger));
	if (site_is_code(hit->site))
		json_hex(buf, "ip", hit->site->addr);
	else if (hit->head.ip || !(hit->head.flags & HIT_INCOMPLETE))
		json_place(output, locations_in_hit(output->locs, hit, hit->head.ip),
			   locations_end_line(output->locs, hit));
	if (site_is_watch(hit->site)) {
		add_watched(buf, hit->site);
		json_hex(buf, "value", hit->details.value);
		json_hex(buf, "old", hit->details.old_value);
	}
	if (hit->details.duration_ns)
		json_unsigned(buf, "duration_ns", hit->details.duration_ns);
	if (hit->site->at == AT_RETURN)
		json_hex(buf, "retval_raw", hit->head.retval);
	json_result(buf, hit_result(hit));
	if (output->trace->lbr.kind || output->locs->kernel->is_from_log)
		json_unsigned(buf, "wasted", hit->head.wasted);
	json_flags_args_and_stack(output, hit);
	if (hit->explanation)
		json_explanation(output, hit);
	if (hit_is_stepped(hit))
		json_stepping(output, hit);
	add_branches(output, hit);
	json_end_line(buf);
}

static void add_loss(struct output *output, const struct loss *loss)
{
	json_begin_line(&output->buf, "lost");
	if (loss->cpu != UNKNOWN_CPU)
		json_unsigned(&output->buf, "cpu", loss->cpu);
	json_unsigned(&output->buf, "count", loss->count);
	if (loss->time_ns)
		json_unsigned(&output->buf, "time_ns", loss->time_ns);
	json_end_line(&output->buf);
}

static void add_detach(struct output *output, const struct detach *detach)
{
	json_begin_line(&output->buf, "detached");
	json_site(output, &output->trace->sites.at[detach->site]);
	json_string(&output->buf, "reason", detach_reason_name(detach->reason));
	json_string(&output->buf, "text", detach->text);
	if (detach->time_ns)
		json_unsigned(&output->buf, "time_ns", detach->time_ns);
	json_end_line(&output->buf);
}

void json_event(void *sink, const struct event *event)
{
	if (event->type == EVENT_HIT)
		add_hit(sink, event->hit);
	else if (event->type == EVENT_LOSS)
		add_loss(sink, event->loss);
	else if (event->type == EVENT_DETACH)
		add_detach(sink, event->detach);
}

void json_report(struct output *output, void (*add_summary)(struct output *output))
{
	u64 shown = 0;

	add_summary(output);
	vector_for_each(site, &output->trace->sites)
		shown += site->shown;
	json_begin_line(&output->buf, "so_far");
	json_unsigned(&output->buf, "delivered", shown);
	json_end_line(&output->buf);
}

static void add_site_totals(struct output *output, const struct site *site)
{
	struct buf *buf = &output->buf;

	json_open(buf, NULL, '{');
	json_site(output, site);
	json_unsigned(buf, "hits", site->totals.hits);
	json_unsigned(buf, "delivered", site->totals.delivered);
	json_unsigned(buf, "missed", site->totals.missed);
	if (site->is_detached)
		json_string(buf, "detached", detach_reason_name(site->detach_reason));
	buf_char(buf, '}');
}

void json_totals(void *sink)
{
	struct output *output = sink;
	const struct trace *trace = output->trace;
	struct buf *buf = &output->buf;
	size_t skipped = 0;

	json_begin_line(buf, "totals");
	json_unsigned(buf, "hits", trace->totals.hits);
	json_unsigned(buf, "delivered", trace->totals.delivered);
	json_unsigned(buf, "filtered", trace->totals.filtered);
	json_unsigned(buf, "throttled", trace->totals.throttled);
	json_unsigned(buf, "lost", trace->totals.lost);
	json_unsigned(buf, "missed", trace->totals.missed);
	if (trace->bad_pointers)
		json_unsigned(buf, "bad_pointers", trace->bad_pointers);
	if (trace->overwritten)
		json_unsigned(buf, "overwritten", trace->overwritten);
	if (trace_is_stepped(trace) && !trace->is_cut_short) {
		json_unsigned(buf, "steps", trace->stepped.steps);
		json_unsigned(buf, "stepping_ns", trace->stepped.time_ns);
	}
	if (trace->has_command_status)
		json_unsigned(buf, "command_status", trace->command_status);
	if (trace->is_cut_short)
		json_bool(buf, "cut_short", true);
	json_open(buf, "sites", '[');
	vector_for_each(site, &trace->sites) {
		skipped += site->is_refused;
		if (!site->is_refused && !site_is_unused_syscall(trace, site))
			add_site_totals(output, site);
	}
	buf_char(buf, ']');
	if (skipped)
		json_unsigned(buf, "skipped_sites", skipped);
	json_end_line(buf);
}

const struct sink_ops json_ops = { json_header, json_event, json_totals };
