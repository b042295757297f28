// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/say.h"
#include "recording/format.h"
#include "recording/reader.h"

#define READ_SIZE (128 << 10)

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
		fields->is_malformed |= site->at >= NR_SITE_ATS || !is_kernel_address(site->addr) ||
					trace->sites.len > LBRCAP_MAX_SITES;
	}
	if (trace_is_stepped(trace))
		trace->is_about_failures = get_u32(fields) & TRACE_FAILURES;
	/* It becomes part of the paths where debug information is looked for. */
	fields->is_malformed |= strchr(kernel->release, '/') || *kernel->release == '.';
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
	if (!fields->is_malformed)
		reader->emit(reader->sink, &(struct event){ EVENT_DETACH, .detach = &detach });
}

static void take_end(struct reader *reader, struct fields *fields)
{
	struct trace *trace = reader->trace;
	struct lbrcap_totals totals;
	u32 status;

	get(fields, &totals, sizeof(totals));
	status = get_u32(fields);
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
	trace->totals = totals;
	trace->has_command_status = status != NO_COMMAND_STATUS;
	trace->command_status = (int)status;
	reader->has_ended = true;
}

/* Makes @size bytes of input available. Returns false where the reading ends, or on an error. */
static bool fill(struct reader *reader, size_t size)
{
	struct buf *input = &reader->input;

	while (input->len - reader->taken < size) {
		ssize_t got;

		if (reader->taken) {
			input->len -= reader->taken;
			memmove(input->data, input->data + reader->taken, input->len);
			reader->taken = 0;
		}
		if (reader->has_begun)
			reader->emit(reader->sink, &(struct event){ EVENT_FLUSH });
		/* A file is read to its end for its totals, even when no more hits are wanted. */
		reader->has_enough = reader->trace->is_full && !reader->is_file;
		if (reader->has_enough)
			return false;
		got = read(reader->fd, buf_room(input, READ_SIZE), READ_SIZE);
		if (got <= 0) {
			reader->error = got < 0 ? errno : 0;
			return false;
		}
		input->len += got;
	}
	return true;
}

enum progress {
	GOT_RECORD,
	CUT_SHORT,
	FAILED, /* it has been said why */
};

static enum progress damaged(const struct reader *reader, const char *how)
{
	say("%s is damaged at byte %llu: %s\n  copy it again, in binary mode", reader->name,
	    reader->offset, how);
	return FAILED;
}

static enum progress at_end(const struct reader *reader)
{
	if (!reader->error)
		return CUT_SHORT;
	say("can't read %s: %s", reader->name, strerror(reader->error));
	return FAILED;
}

static const char *guess_foreign(const struct buf *input)
{
	static const struct {
		const char *magic, *advice;
	} kinds[] = {
		{ "PERFILE", "it is a perf.data file: use 'perf script -F brstack'" },
		{ "\x1f\x8b", "it is compressed: use 'zcat FILE | lbrcap-read --read -'" },
		{ "\xfd"
		  "7zXZ",
		  "it is compressed: use 'xzcat FILE | lbrcap-read --read -'" },
		{ "\x28\xb5\x2f\xfd",
		  "it is compressed: use 'zstdcat FILE | lbrcap-read --read -'" },
		{ "{\"type\"", "it is JSON output; only --write makes a recording" },
		{ "\x89LBRCAP\r", "its line ends were converted: copy it again, in binary mode" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (input->len >= strlen(kinds[i].magic) &&
		    memcmp(input->data, kinds[i].magic, strlen(kinds[i].magic)) == 0)
			return kinds[i].advice;
	return input->len ? "recordings are made with --write" : "it is empty";
}

static enum progress read_header(struct reader *reader)
{
	struct recording_header header;
	bool is_whole = fill(reader, sizeof(header));
	const struct buf *input = &reader->input;

	if (reader->error)
		return at_end(reader);
	if (!input->len ||
	    memcmp(input->data, RECORDING_MAGIC, MIN(input->len, sizeof(header.magic))) != 0) {
		say("%s is not an lbrcap recording\n  %s", reader->name, guess_foreign(input));
		return FAILED;
	}
	if (!is_whole)
		return CUT_SHORT;
	memcpy(&header, input->data, sizeof(header));
	if (header.version > RECORDING_VERSION) {
		say("%s has format version %u, which is newer than this lbrcap-read's (%u)\n"
		    "  use a later release; if there is none, the file is damaged",
		    reader->name, header.version, RECORDING_VERSION);
		return FAILED;
	}
	if (header.crc != crc32c(&header, offsetof(struct recording_header, crc)))
		return damaged(reader, "a checksum is wrong");
	reader->offset = reader->taken = sizeof(header);
	return GOT_RECORD;
}

static void take_forget(struct reader *reader, struct kernel *kernel)
{
	reader->emit(reader->sink, &(struct event){ EVENT_FORGET });
	symtab_free(&kernel->symtab);
	code_forget(&kernel->code);
}

static void take_record(struct reader *reader, u32 type, struct fields *fields)
{
	struct kernel *kernel = reader->locs->kernel;

	/* First the trace, and only once; then vmlinux's image, with which the output begins. */
	if ((type == RECORD_TRACE) == (kernel->release != NULL) ||
	    (type > RECORD_IMAGE && !reader->has_begun))
		fields->is_malformed = true;
	else if (type == RECORD_TRACE)
		take_trace(reader->trace, kernel, fields);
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
	else
		take_end(reader, fields);
}

static enum progress read_record(struct reader *reader)
{
	struct record_header header;
	struct fields fields = { 0 };

	if (!fill(reader, sizeof(header)))
		return at_end(reader);
	memcpy(&header, reader->input.data + reader->taken, sizeof(header));
	if (header.crc != crc32c(&header, offsetof(struct record_header, crc)) ||
	    header.size > MAX_RECORD)
		return damaged(reader, "a checksum is wrong");
	if (!fill(reader, sizeof(header) + header.size))
		return at_end(reader);
	fields.at = reader->input.data + reader->taken + sizeof(header);
	fields.end = fields.at + header.size;
	if (header.payload_crc != crc32c(fields.at, header.size))
		return damaged(reader, "a checksum is wrong");

	if (header.type & RECORD_ESSENTIAL) {
		say("%s has a record that is newer than this lbrcap-read\n  use a later release",
		    reader->name);
		return FAILED;
	}
	if (header.type >= RECORD_TRACE && header.type < NR_RECORD_TYPES)
		take_record(reader, header.type, &fields);
	if (fields.is_malformed)
		return damaged(reader, "a record is malformed");
	reader->taken += sizeof(header) + header.size;
	reader->offset += sizeof(header) + header.size;
	return GOT_RECORD;
}

bool reader_begin(struct reader *reader)
{
	enum progress progress = read_header(reader);
	struct stat file;

	reader->is_file = fstat(reader->fd, &file) == 0 && S_ISREG(file.st_mode);
	while (progress == GOT_RECORD && !kernel_image(reader->locs->kernel, CORE_IMAGE))
		progress = read_record(reader);
	if (progress == CUT_SHORT)
		say("%s is cut short within its header, and holds no hit", reader->name);
	return reader->has_begun = progress == GOT_RECORD;
}

bool reader_events(struct reader *reader)
{
	enum progress progress = GOT_RECORD;
	struct trace *trace = reader->trace;

	while (progress == GOT_RECORD && !reader->has_ended)
		progress = read_record(reader);
	if (reader->has_ended && fill(reader, 1))
		progress = damaged(reader, "data follows its end");
	if (progress == CUT_SHORT)
		say(reader->has_enough ?
			    "stopped reading %s after %llu hit%s; the totals count only those" :
			    "%s is cut short after %llu whole hit%s; the totals count only those",
		    reader->name, reader->nr_hits, plural(reader->nr_hits));
	if (!reader->has_ended) {
		trace->totals.delivered = reader->nr_hits;
		trace->totals.lost = reader->nr_lost;
		trace->totals.hits = reader->nr_hits + reader->nr_lost;
		trace->is_cut_short = true;
	}
	return progress != FAILED;
}
