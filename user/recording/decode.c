// SPDX-License-Identifier: GPL-2.0
#include "recording/decode.h"

/* A record's payload. Reading past its end gives zeros, and marks it as malformed. */
struct fields {
	const char *at, *end;
	bool is_malformed;
};

/* Returns @value. */
static void *get(struct fields *fields, void *value, size_t size)
{
	fields->is_malformed |= size > (size_t)(fields->end - fields->at);
	if (fields->is_malformed)
		return memset(value, 0, size);
	fields->at += size;
	return memcpy(value, fields->at - size, size);
}

static u32 get_u32(struct fields *fields)
{
	u32 value;

	get(fields, &value, sizeof(value));
	return value;
}

static u64 get_u64(struct fields *fields)
{
	u64 value;

	get(fields, &value, sizeof(value));
	return value;
}

static const char *get_string(struct fields *fields)
{
	const char *text = fields->at, *nul = memchr(text, '\0', fields->end - text);

	fields->is_malformed |= !nul;
	if (fields->is_malformed)
		return "";
	fields->at = nul + 1;
	return text;
}

static bool is_size(u8 size)
{
	return size && size <= sizeof(u64);
}

static void take_types(struct site *site, struct fields *fields)
{
	u8 bytes[3];

	get(fields, bytes, sizeof(bytes));
	site->watch_size = bytes[0];
	site->result_form = bytes[1];
	fields->is_malformed |= site->result_form >= NR_FORMS || bytes[2] > LBRCAP_NR_ARGS;
	for (u8 count = bytes[2]; count && !fields->is_malformed; count--) {
		struct param *param = vector_add(&site->params);

		get(fields, &param->size, 1);
		get(fields, &param->form, 1);
		param->name = plain_copy(get_string(fields));
		param->type = plain_copy(get_string(fields));
		fields->is_malformed |= !is_size(param->size) || param->form >= NR_FORMS;
	}
}

static void take_trace(struct trace *trace, struct kernel *kernel, struct fields *fields)
{
	get_string(fields); /* the writer's release */
	kernel->release = plain_copy(get_string(fields));
	trace->boot_time_ns = get_u64(fields);
	get(fields, &trace->lbr, sizeof(trace->lbr));
	trace->branch_filter = get_u32(fields);
	trace->flags = get_u32(fields);
	for (u32 count = get_u32(fields); count && !fields->is_malformed; count--) {
		struct site *site = vector_add(&trace->sites);
		u8 bytes[4];

		site->addr = get_u64(fields);
		get(fields, bytes, sizeof(bytes));
		site->at = bytes[0];
		site->result = bytes[1];
		site->trigger = bytes[2];
		site->is_refused = bytes[3] & SITE_REFUSED;
		site->may_be_inlined = bytes[3] & SITE_MAY_BE_INLINED;
		site->is_syscall = bytes[3] & SITE_SYSCALL;
		site->probe = plain_copy(get_string(fields));
		fields->is_malformed |= site->at > AT_WARN ||
					(site_is_code(site) && !is_kernel_address(site->addr)) ||
					trace->sites.len > LBRCAP_MAX_SITES;
	}
	if (trace_is_stepped(trace))
		trace->is_about_failures = get_u32(fields) & TRACE_FAILURES;
	for (size_t i = 0; fields->at < fields->end && i < trace->sites.len; i++)
		take_types(&trace->sites.at[i], fields);
	/* It becomes part of the paths where debug information is looked for. */
	fields->is_malformed |= strchr(kernel->release, '/') || *kernel->release == '.';
}

static void take_pid_namespace(struct trace *trace, struct fields *fields)
{
	fields->is_malformed = trace->is_in_pid_namespace;
	trace->is_in_pid_namespace = true;
	for (u32 count = get_u32(fields); count && !fields->is_malformed; count--)
		get(fields, vector_add(&trace->host_ids), sizeof(struct host_id));
}

static void take_image(struct kernel *kernel, struct fields *fields)
{
	const char *name = get_string(fields);
	struct image *image = kernel_add_image(kernel, name, get_u64(fields));
	u32 size = get_u32(fields);

	fields->is_malformed |= size > MAX_BUILD_ID;
	image->build_id_size = MIN(size, MAX_BUILD_ID);
	get(fields, image->build_id, image->build_id_size);
	for (u32 count = get_u32(fields); count && !fields->is_malformed; count--) {
		struct section *section = vector_add(&image->sections);

		section->name = xstrdup(get_string(fields));
		section->addr = get_u64(fields);
	}
}

static void take_symbol(struct kernel *kernel, struct fields *fields)
{
	u64 addr = get_u64(fields);
	u32 size = get_u32(fields);
	const char *name = get_string(fields);
	const char *module = get_string(fields);

	fields->is_malformed |= !is_kernel_address(addr);
	symtab_insert(&kernel->symtab, addr, size, name, module);
}

static void take_code(struct kernel *kernel, struct fields *fields)
{
	u64 addr = get_u64(fields);
	u8 bytes[CODE_BLOCK];

	code_add_block(&kernel->code, addr, get(fields, bytes, sizeof(bytes)));
}

static void take_location(struct locations *locs, struct fields *fields)
{
	u64 addr = get_u64(fields);
	u32 pid = get_u32(fields);
	const char *label = get_string(fields);
	const char *module = get_string(fields);
	struct srcline srcline = { 0 };

	for (u32 count = get_u32(fields); count && !fields->is_malformed; count--) {
		struct frame *frame = vector_add(&srcline);
		const char *function;

		frame->line = xstrdup(get_string(fields));
		function = get_string(fields);
		frame->function = *function ? xstrdup(function) : NULL;
	}
	locations_learn(locs, addr, pid, label, module, &srcline);
}

static void take_hit(struct reader *reader, struct fields *fields)
{
	struct hit hit;

	if (!hit_decode(&hit, reader->trace, fields->at, fields->end - fields->at)) {
		fields->is_malformed = true;
		return;
	}
	reader->nr_hits++;
	hit.site->totals.hits++; /* in case the file has no end */
	reader->emit(reader->sink, &(struct event){ EVENT_HIT, .hit = &hit });
}

static void take_path(struct reader *reader, struct fields *fields)
{
	struct path_part part = { get_u32(fields) };

	part.data = fields->at;
	part.size = fields->end - fields->at;
	if (!fields->is_malformed)
		reader->emit(reader->sink, &(struct event){ EVENT_PATH, .part = &part });
}

static void take_loss(struct reader *reader, struct fields *fields)
{
	struct loss loss;

	loss.time_ns = get_u64(fields);
	loss.count = get_u64(fields);
	loss.cpu = get_u32(fields);
	if (fields->is_malformed)
		return;
	reader->nr_lost += loss.count;
	reader->emit(reader->sink, &(struct event){ EVENT_LOSS, .loss = &loss });
}

static void take_detach(struct reader *reader, struct fields *fields)
{
	struct detach detach;

	detach.time_ns = get_u64(fields);
	detach.site = get_u32(fields);
	detach.reason = get_u32(fields);
	detach.text = get_string(fields);
	fields->is_malformed |= detach.site >= reader->trace->sites.len;
	/* Each segment of a ring repeats it. */
	if (!fields->is_malformed && !reader->trace->sites.at[detach.site].is_detached)
		reader->emit(reader->sink, &(struct event){ EVENT_DETACH, .detach = &detach });
}

/* In a ring: of so many hits and losses up to here, some may be in no segment. */
static void catch_up(struct reader *reader, u64 hits, u64 lost, struct fields *fields)
{
	u64 seen = reader->trace->overwritten + reader->nr_hits + reader->nr_missing;
	struct loss loss = { 0, hits - seen + lost - reader->nr_lost, UNKNOWN_CPU };

	fields->is_malformed |= hits < seen || lost < reader->nr_lost;
	if (fields->is_malformed || !loss.count)
		return;
	reader->nr_missing += hits - seen;
	reader->nr_lost = lost;
	reader->emit(reader->sink, &(struct event){ EVENT_LOSS, .loss = &loss });
}

static void take_end(struct reader *reader, struct fields *fields)
{
	struct trace *trace = reader->trace;
	struct lbrcap_totals totals;
	u32 status;

	get(fields, &totals, sizeof(totals));
	status = get_u32(fields);
	if (reader->salt) {
		catch_up(reader, totals.delivered, totals.lost, fields);
		totals.delivered -= trace->overwritten + reader->nr_missing;
		totals.filtered += trace->overwritten;
		totals.lost += reader->nr_missing;
	}
	fields->is_malformed |= totals.delivered != reader->nr_hits ||
				totals.lost < reader->nr_lost ||
				(status > 0xff && status != NO_COMMAND_STATUS) ||
				totals.hits != totals.delivered + totals.filtered +
						       totals.throttled + totals.lost ||
				(size_t)(fields->end - fields->at) <
					trace->sites.len * sizeof(struct lbrcap_site_totals);
	if (fields->is_malformed)
		return;
	vector_for_each(site, &trace->sites)
		get(fields, &site->totals, sizeof(struct lbrcap_site_totals));
	if (trace_is_stepped(trace))
		get(fields, &trace->stepped, sizeof(trace->stepped));
	if (fields->at < fields->end)
		trace->bad_pointers = get_u64(fields);
	trace->totals = totals;
	trace->has_command_status = status != NO_COMMAND_STATUS;
	trace->command_status = (int)status;
	reader->has_ended = true;
}

static void take_forget(struct reader *reader, struct kernel *kernel)
{
	reader->emit(reader->sink, &(struct event){ EVENT_FORGET });
	symtab_free(&kernel->symtab);
	code_forget(&kernel->code);
}

static void take_ring(struct reader *reader, struct fields *fields)
{
	struct ring ring = { .segment_size = get_u64(fields) };

	ring.nr_segments = get_u32(fields);
	fields->is_malformed |= reader->ring.nr_segments || reader->nr_hits || !ring.nr_segments ||
				ring.nr_segments > MAX_SEGMENTS;
	if (!fields->is_malformed)
		reader->ring = ring;
}

static void take_segment(struct reader *reader, struct fields *fields)
{
	struct segment_header header;

	get(fields, &header, sizeof(header));
	fields->is_malformed |= !reader->ring.nr_segments;
	if (!reader->salt && !fields->is_malformed)
		reader->trace->overwritten = header.hits;
	reader->salt = header.sequence;
	take_forget(reader, reader->locs->kernel);
	catch_up(reader, header.hits, header.lost, fields);
}

static void take_record(struct reader *reader, u32 type, struct fields *fields)
{
	struct kernel *kernel = reader->locs->kernel;

	/* First the trace, and only once; then vmlinux's image, with which the output begins. */
	if ((type == RECORD_TRACE) == (kernel->release != NULL) ||
	    (type > RECORD_IMAGE && type != RECORD_PID_NAMESPACE && !reader->has_begun))
		fields->is_malformed = true;
	else if (type == RECORD_TRACE)
		take_trace(reader->trace, kernel, fields);
	else if (type == RECORD_PID_NAMESPACE)
		take_pid_namespace(reader->trace, fields);
	else if (type == RECORD_IMAGE)
		take_image(kernel, fields);
	else if (type == RECORD_SYMBOL)
		take_symbol(kernel, fields);
	else if (type == RECORD_CODE)
		take_code(kernel, fields);
	else if (type == RECORD_PLACE)
		take_location(reader->locs, fields);
	else if (type == RECORD_HIT)
		take_hit(reader, fields);
	else if (type == RECORD_PATH)
		take_path(reader, fields);
	else if (type == RECORD_FORGET)
		take_forget(reader, kernel);
	else if (type == RECORD_LOST)
		take_loss(reader, fields);
	else if (type == RECORD_DETACHED)
		take_detach(reader, fields);
	else if (type == RECORD_RING)
		take_ring(reader, fields);
	else if (type == RECORD_SEGMENT)
		take_segment(reader, fields);
	else
		take_end(reader, fields);
}

bool decode_record(struct reader *reader, u32 type, const char *payload, size_t size)
{
	struct fields fields = { payload, payload + size };

	take_record(reader, type, &fields);
	return !fields.is_malformed;
}
