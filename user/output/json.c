// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"
#include "output/listing.h"
#include "output/output.h"

#define SCHEMA	      1
#define MAX_EXACT_INT ((1LL << 53) - 1) /* in a double, as most JSON readers hold numbers */

/* These are inlined, so that the length of each key is a constant. */
static inline void number(struct buf *buf, const char *key, u64 value)
{
	buf_str(buf, key);
	buf_unsigned(buf, value);
}

static inline void string(struct buf *buf, const char *key, const char *value)
{
	buf_str(buf, key);
	buf_json(buf, value);
}

static inline void begin_item(struct buf *buf, size_t index)
{
	if (index)
		buf_char(buf, ',');
}

void json_address(struct buf *buf, u64 addr)
{
	buf_char(buf, '"');
	buf_hex(buf, addr);
	buf_char(buf, '"');
}

void json_retval(struct buf *buf, s64 value)
{
	if (value >= -MAX_EXACT_INT && value <= MAX_EXACT_INT) {
		buf_str(buf, ",\"retval\":");
		buf_signed(buf, value);
	}
}

void json_error(struct buf *buf, unsigned int error)
{
	if (errno_name(error))
		string(buf, ",\"errno\":", errno_name(error));
	else
		buf_printf(buf, ",\"errno\":\"%u\"", error);
}

static void prefixed(struct buf *buf, const char *prefix, const char *key, const char *value)
{
	if (!value)
		return;
	buf_printf(buf, ",\"%s%s\":", prefix, key);
	buf_json(buf, value);
}

static void add_name(struct buf *buf, const char *prefix, const struct place *place)
{
	prefixed(buf, prefix, "sym", place->is_named ? place->label : NULL);
	prefixed(buf, prefix, "module", place->module);
}

static void add_source(struct buf *buf, const char *prefix, const struct place *place)
{
	const struct frame *frames = place->source.frames.at;

	prefixed(buf, prefix, "src", place_line(place));
	if (place->source.frames.len < 2)
		return;
	buf_printf(buf, ",\"%sinlined\":[", prefix);
	for (size_t i = 0; i + 1 < place->source.frames.len; i++) {
		begin_item(buf, i);
		string(buf, "{\"function\":", frames[i].function ? frames[i].function : "?");
		string(buf, ",\"called_at\":", frames[i + 1].line);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

static void add_place(struct buf *buf, const char *prefix, const struct place *place)
{
	add_name(buf, prefix, place);
	add_source(buf, prefix, place);
}

/* An end is formatted once: a byte that says where its names begin, its address, its names. */
static inline const struct buf *end_text(struct place *place, bool is_to)
{
	struct buf *text = &place->json[is_to];

	if (!text->len) {
		buf_char(text, 0);
		buf_str(text, is_to ? ",\"to\":" : "\"from\":");
		json_address(text, place->addr);
		text->data[0] = (char)text->len;
		add_place(text, is_to ? "to_" : "from_", place);
	}
	return text;
}

void json_ends(struct output *output, struct place *from, struct place *to)
{
	const struct buf *ends[] = { end_text(from, false), to ? end_text(to, true) : NULL };

	for (size_t i = 0; i < ARRAY_SIZE(ends) && ends[i]; i++)
		buf_add(&output->buf, ends[i]->data + 1, ends[i]->data[0] - 1);
	for (size_t i = 0; i < ARRAY_SIZE(ends) && ends[i]; i++)
		buf_add(&output->buf, ends[i]->data + ends[i]->data[0],
			ends[i]->len - ends[i]->data[0]);
}

void json_header(struct output *output)
{
	const struct trace *trace = output->trace;
	struct buf *buf = &output->buf;

	number(buf, "{\"type\":\"header\",\"schema\":", SCHEMA);
	string(buf, ",\"kernel\":", output->places->kernel->release);
	if (trace->lbr.kind) {
		buf_str(buf, ",\"lbr\":\"");
		buf_lbr_name(buf, &trace->lbr);
		number(buf, "\",\"depth\":", trace->lbr.depth);
		buf_str(buf, ",\"branch\":\"");
		buf_branch_types(buf, trace->branch);
		buf_str(buf, trace->branch & BRANCH_USER ? "\",\"user\":true" : "\"");
	}
	number(buf, ",\"boot_time_ns\":\"", trace->boot_time_ns);
	buf_str(buf, "\"}\n");
}

void json_site(struct output *output, const struct site *site)
{
	struct buf *buf = &output->buf;

	string(buf, "\"probe\":", site->probe);
	buf_str(buf, ",\"ip\":");
	json_address(buf, site->addr);
	add_place(buf, "", places_get(output->places, site->addr));
	string(buf, ",\"at\":", site_at_name(site->at));
}

static void add_result(struct buf *buf, const struct hit *hit)
{
	struct result result = hit_result(hit);

	buf_str(buf, ",\"retval_raw\":");
	json_address(buf, hit->head.retval);
	if (result.has_value)
		json_retval(buf, result.value);
	if (result.error)
		json_error(buf, result.error);
}

static void add_flags(struct buf *buf, u16 flags)
{
	static const char *const names[] = { "\"stale\"", "\"disturbed\"", "\"exhausted\"",
					     "\"cut\"", "\"shared\"" };
	size_t count = 0;

	buf_str(buf, ",\"flags\":[");
	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (flags & 1 << bit) {
			begin_item(buf, count++);
			buf_str(buf, names[bit]);
		}
	}
	buf_char(buf, ']');
}

static void add_args_and_stack(struct buf *buf, struct places *places, const struct hit *hit)
{
	for (size_t i = 0; i < hit->head.nr_args; i++) {
		buf_str(buf, i ? "," : ",\"args\":[");
		json_address(buf, hit->args[i]);
	}
	if (hit->head.nr_args)
		buf_char(buf, ']');
	for (size_t i = 0; i < hit->head.nr_stack; i++) {
		buf_str(buf, i ? ",{\"ip\":" : ",\"stack\":[{\"ip\":");
		json_address(buf, hit->stack[i]);
		add_name(buf, "", places_in_hit(places, hit, hit->stack[i]));
		add_source(buf, "", places_stack_call(places, hit, i));
		buf_char(buf, '}');
	}
	if (hit->head.nr_stack)
		buf_char(buf, ']');
}

static void add_insns(struct output *output, const struct hit *hit, size_t i)
{
	struct lbrcap_branch branch = hit_branch(hit, i);
	const struct run *run =
		i ? run_between(output->places, output->trace, branch.to,
				hit_branch(hit, i - 1).from, hit_branch(hit, i - 1).to) :
		    run_to_hit(output->places, output->trace, branch.to, hit);
	struct buf *buf = &output->buf;

	if (!run)
		return;
	buf_str(buf, ",\"insns\":[");
	for (size_t j = 0; j < run->len; j++) {
		begin_item(buf, j);
		buf_str(buf, "{\"ip\":");
		json_address(buf, run->insns[j].addr);
		string(buf, ",\"text\":", run->insns[j].text);
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}

static void add_branch(struct output *output, const struct hit *hit, size_t i)
{
	struct lbrcap_branch branch = hit_branch(hit, i);
	u32 caps = output->trace->lbr.caps;
	struct buf *buf = &output->buf;

	buf_char(buf, '{');
	json_ends(output, places_in_hit(output->places, hit, branch.from),
		  places_in_hit(output->places, hit, branch.to));
	if ((caps & LBRCAP_CAP_MISPREDICT) && (branch.flags & LBRCAP_BRANCH_MISPREDICTED))
		buf_str(buf, ",\"mispredicted\":true");
	else if (caps & LBRCAP_CAP_MISPREDICT)
		buf_str(buf, ",\"mispredicted\":false");
	if ((caps & LBRCAP_CAP_CYCLES) && branch.cycles)
		number(buf, ",\"cycles\":", branch.cycles);
	if (caps & LBRCAP_CAP_TYPE) {
		buf_str(buf, ",\"type\":\"");
		buf_str(buf, branch_type(branch.flags)->name);
		buf_char(buf, '"');
	}
	if ((caps & LBRCAP_CAP_TSX) && (branch.flags & LBRCAP_BRANCH_IN_TX))
		buf_str(buf, ",\"in_tx\":true");
	if ((caps & LBRCAP_CAP_TSX) && (branch.flags & LBRCAP_BRANCH_ABORT))
		buf_str(buf, ",\"abort\":true");
	if (output->options->insn)
		add_insns(output, hit, i);
	buf_char(buf, '}');
}

void json_hit(struct output *output, const struct hit *hit)
{
	const struct lbrcap_hit *head = &hit->head;
	struct buf *buf = &output->buf;

	number(buf, "{\"type\":\"hit\",\"time_ns\":", head->time_ns);
	number(buf, ",\"cpu\":", head->cpu);
	number(buf, ",\"pid\":", head->pid);
	number(buf, ",\"tid\":", head->tid);
	string(buf, ",\"comm\":", hit->comm);
	string(buf, ",\"probe\":", hit->site->probe);
	string(buf, ",\"at\":", site_at_name(hit->site->at));
	string(buf, ",\"attach\":", route_name(hit->site->route));
	buf_str(buf, ",\"ip\":");
	json_address(buf, hit->site->addr);
	if (hit->site->at == AT_RETURN)
		add_result(buf, hit);
	if (output->trace->lbr.kind)
		number(buf, ",\"wasted\":", head->wasted);
	add_flags(buf, head->flags);
	add_args_and_stack(buf, output->places, hit);
	buf_str(buf, ",\"branches\":[");
	for (size_t i = 0; i < hit->nr_branches; i++) {
		begin_item(buf, i);
		add_branch(output, hit, i);
	}
	buf_str(buf, "]}\n");
}

static void end_event(struct buf *buf, u64 time_ns)
{
	if (time_ns)
		number(buf, ",\"time_ns\":", time_ns);
	buf_str(buf, "}\n");
}

void json_loss(struct output *output, const struct loss *loss)
{
	struct buf *buf = &output->buf;

	buf_str(buf, "{\"type\":\"lost\"");
	if (loss->cpu != UNKNOWN_CPU)
		number(buf, ",\"cpu\":", loss->cpu);
	number(buf, ",\"count\":", loss->count);
	end_event(buf, loss->time_ns);
}

void json_detach(struct output *output, const struct detach *detach)
{
	struct buf *buf = &output->buf;

	buf_str(buf, "{\"type\":\"detached\",");
	json_site(output, &output->trace->sites.at[detach->site]);
	string(buf, ",\"reason\":", detach_reason_name(detach->reason));
	string(buf, ",\"text\":", detach->text);
	end_event(buf, detach->time_ns);
}

void json_totals(struct output *output)
{
	const struct trace *trace = output->trace;
	struct buf *buf = &output->buf;
	size_t count = 0;

	number(buf, "{\"type\":\"totals\",\"hits\":", trace->totals.hits);
	number(buf, ",\"delivered\":", trace->totals.delivered);
	number(buf, ",\"filtered\":", trace->totals.filtered);
	number(buf, ",\"throttled\":", trace->totals.throttled);
	number(buf, ",\"lost\":", trace->totals.lost);
	number(buf, ",\"missed\":", trace->totals.missed);
	if (trace->has_command_status)
		number(buf, ",\"command_status\":", trace->command_status);
	if (trace->is_cut_short)
		buf_str(buf, ",\"cut_short\":true");
	buf_str(buf, ",\"sites\":[");
	for (size_t i = 0; i < trace->sites.len; i++) {
		const struct site *site = &trace->sites.at[i];

		if (site->is_refused)
			continue;
		begin_item(buf, count++);
		buf_char(buf, '{');
		json_site(output, site);
		number(buf, ",\"hits\":", site->totals.hits);
		number(buf, ",\"delivered\":", site->totals.delivered);
		number(buf, ",\"missed\":", site->totals.missed);
		if (site->is_detached)
			string(buf, ",\"detached\":", detach_reason_name(site->detach_reason));
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
	if (count < trace->sites.len)
		number(buf, ",\"skipped_sites\":", trace->sites.len - count);
	buf_str(buf, "}\n");
}
