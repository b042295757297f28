// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/say.h"
#include "cmd/pipeline.h"
#include "recording/format.h"
#include "recording/reader.h"

#define READ_SIZE (128 << 10)

/* A record's payload. Reading past its end gives zeros, and marks it as malformed. */
struct fields {
	const char *at, *end;
	bool is_malformed;
};

struct replay {
	struct report report;
	const char *name;
	int fd;
	bool is_file; /* and not a stream, which may never end */
	struct buf input;
	size_t taken; /* of the input */
	u64 offset;   /* in the file, of the record in hand */
	int error;

	bool has_begun, has_ended;
	u64 nr_hits;
};

static void get(struct fields *fields, void *value, size_t size)
{
	fields->is_malformed |= size > (size_t)(fields->end - fields->at);
	if (fields->is_malformed) {
		memset(value, 0, size);
		return;
	}
	memcpy(value, fields->at, size);
	fields->at += size;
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

static void take_trace(struct report *report, struct fields *fields)
{
	struct trace *trace = &report->trace;

	get_string(fields); /* the writer's release */
	report->kernel.release = plain_copy(get_string(fields));
	trace->boot_time_ns = get_u64(fields);
	get(fields, &trace->lbr, sizeof(trace->lbr));
	trace->branch = get_u32(fields);
	trace->flags = get_u32(fields);
	for (u32 count = get_u32(fields); count && !fields->is_malformed; count--) {
		struct site *site = vector_add(&trace->sites);
		u8 bytes[4];

		site->addr = get_u64(fields);
		get(fields, bytes, sizeof(bytes));
		site->at = bytes[0];
		site->result = bytes[1];
		site->route = bytes[2];
		site->is_refused = bytes[3] & SITE_REFUSED;
		site->may_be_inlined = bytes[3] & SITE_MAY_BE_INLINED;
		site->probe = plain_copy(get_string(fields));
		fields->is_malformed |= site->at >= NR_SITE_ATS || !is_kernel_address(site->addr) ||
					trace->sites.len > LBRCAP_MAX_SITES;
	}
	/* It becomes part of the paths where debug information is looked for. */
	fields->is_malformed |=
		strchr(report->kernel.release, '/') || *report->kernel.release == '.';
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

	get(fields, bytes, sizeof(bytes));
	code_add_block(&kernel->code, addr, bytes);
}

static void take_place(struct places *places, struct fields *fields)
{
	u64 addr = get_u64(fields);
	u32 pid = get_u32(fields);
	const char *label = get_string(fields);
	const char *module = get_string(fields);
	struct source source = { { 0 } };

	for (u32 count = get_u32(fields); count && !fields->is_malformed; count--) {
		struct frame *frame = vector_add(&source.frames);
		const char *function;

		frame->line = xstrdup(get_string(fields));
		function = get_string(fields);
		frame->function = *function ? xstrdup(function) : NULL;
	}
	places_learn(places, addr, pid, label, module, &source);
}

static void take_hit(struct replay *replay, struct fields *fields)
{
	struct hit hit;

	if (!hit_decode(&hit, &replay->report.trace, fields->at, fields->end - fields->at)) {
		fields->is_malformed = true;
		return;
	}
	replay->nr_hits++;
	hit.site->totals.hits++; /* in case the file has no end */
	report_hit(&replay->report, &hit, fields->at);
}

static void take_loss(struct report *report, struct fields *fields)
{
	struct loss loss;

	loss.time_ns = get_u64(fields);
	loss.count = get_u64(fields);
	loss.cpu = get_u32(fields);
	if (!fields->is_malformed)
		report_loss(report, &loss);
}

static void take_detach(struct report *report, struct fields *fields)
{
	struct detach detach;

	detach.time_ns = get_u64(fields);
	detach.site = get_u32(fields);
	detach.reason = get_u32(fields);
	detach.text = get_string(fields);
	fields->is_malformed = fields->is_malformed || !report_detach(report, &detach);
}

static void take_end(struct replay *replay, struct fields *fields)
{
	struct trace *trace = &replay->report.trace;
	struct lbrcap_totals totals;
	u32 status;

	get(fields, &totals, sizeof(totals));
	status = get_u32(fields);
	fields->is_malformed |= totals.delivered != replay->nr_hits ||
				totals.lost < replay->report.lost ||
				(status > 0xff && status != NO_COMMAND_STATUS) ||
				totals.hits != totals.delivered + totals.filtered +
						       totals.throttled + totals.lost ||
				(size_t)(fields->end - fields->at) <
					trace->sites.len * sizeof(struct lbrcap_site_totals);
	if (fields->is_malformed)
		return;
	for (size_t i = 0; i < trace->sites.len; i++)
		get(fields, &trace->sites.at[i].totals, sizeof(struct lbrcap_site_totals));
	trace->totals = totals;
	trace->has_command_status = status != NO_COMMAND_STATUS;
	trace->command_status = (int)status;
	replay->has_ended = true;
}

static void forget(struct report *report)
{
	report_forget(report);
	symtab_free(&report->kernel.symtab);
	code_forget(&report->kernel.code);
}

/* A file is read to its end for the sake of its totals, even when no more hits are wanted. */
static bool has_enough(const struct replay *replay)
{
	return replay->report.is_full && !replay->is_file;
}

/* Makes @size bytes of input available. Returns false where the reading ends, or on an error. */
static bool fill(struct replay *replay, size_t size)
{
	struct buf *input = &replay->input;

	while (input->len - replay->taken < size) {
		ssize_t got;

		if (replay->taken) {
			input->len -= replay->taken;
			memmove(input->data, input->data + replay->taken, input->len);
			replay->taken = 0;
		}
		/* A pipe from a live trace may now keep us waiting. */
		if (replay->has_begun)
			report_flush(&replay->report);
		if (has_enough(replay))
			return false;
		got = read(replay->fd, buf_room(input, READ_SIZE), READ_SIZE);
		if (got <= 0) {
			replay->error = got < 0 ? errno : 0;
			return false;
		}
		input->len += got;
	}
	return true;
}

static void consume(struct replay *replay, size_t size)
{
	replay->taken += size;
	replay->offset += size;
}

enum progress {
	GOT_RECORD,
	CUT_SHORT,
	FAILED, /* it has been said why */
};

static enum progress damaged(const struct replay *replay, const char *how)
{
	say("%s is damaged at byte %llu: %s\n  copy it again, in binary mode", replay->name,
	    replay->offset, how);
	return FAILED;
}

static enum progress at_end(const struct replay *replay)
{
	if (!replay->error)
		return CUT_SHORT;
	say("can't read %s: %s", replay->name, strerror(replay->error));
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

static enum progress read_header(struct replay *replay)
{
	struct recording_header header;
	bool is_whole = fill(replay, sizeof(header));
	const struct buf *input = &replay->input;

	if (replay->error)
		return at_end(replay);
	if (!input->len ||
	    memcmp(input->data, RECORDING_MAGIC, MIN(input->len, sizeof(header.magic))) != 0) {
		say("%s is not an lbrcap recording\n  %s", replay->name, guess_foreign(input));
		return FAILED;
	}
	if (!is_whole)
		return CUT_SHORT;
	memcpy(&header, input->data, sizeof(header));
	if (header.version > RECORDING_VERSION) {
		say("%s has format version %u, which is newer than this lbrcap-read's (%u)\n"
		    "  use a later release; if there is none, the file is damaged",
		    replay->name, header.version, RECORDING_VERSION);
		return FAILED;
	}
	if (header.crc != crc32c(&header, offsetof(struct recording_header, crc)))
		return damaged(replay, "a checksum is wrong");
	consume(replay, sizeof(header));
	return GOT_RECORD;
}

static void take_record(struct replay *replay, u32 type, struct fields *fields)
{
	struct report *report = &replay->report;

	/* First the trace, and only once; then vmlinux's image, with which the output begins. */
	if ((type == RECORD_TRACE) == (report->kernel.release != NULL) ||
	    (type > RECORD_IMAGE && !replay->has_begun))
		fields->is_malformed = true;
	else if (type == RECORD_TRACE)
		take_trace(report, fields);
	else if (type == RECORD_IMAGE)
		take_image(&report->kernel, fields);
	else if (type == RECORD_SYMBOL)
		take_symbol(&report->kernel, fields);
	else if (type == RECORD_CODE)
		take_code(&report->kernel, fields);
	else if (type == RECORD_PLACE)
		take_place(&report->places, fields);
	else if (type == RECORD_HIT)
		take_hit(replay, fields);
	else if (type == RECORD_FORGET)
		forget(report);
	else if (type == RECORD_LOST)
		take_loss(report, fields);
	else if (type == RECORD_DETACHED)
		take_detach(report, fields);
	else
		take_end(replay, fields);
}

static enum progress read_record(struct replay *replay)
{
	struct record_header header;
	struct fields fields = { 0 };

	if (!fill(replay, sizeof(header)))
		return at_end(replay);
	memcpy(&header, replay->input.data + replay->taken, sizeof(header));
	if (header.crc != crc32c(&header, offsetof(struct record_header, crc)) ||
	    header.size > MAX_RECORD)
		return damaged(replay, "a checksum is wrong");
	if (!fill(replay, sizeof(header) + header.size))
		return at_end(replay);
	fields.at = replay->input.data + replay->taken + sizeof(header);
	fields.end = fields.at + header.size;
	if (header.payload_crc != crc32c(fields.at, header.size))
		return damaged(replay, "a checksum is wrong");

	if (header.type & RECORD_ESSENTIAL) {
		say("%s has a record that is newer than this lbrcap-read\n  use a later release",
		    replay->name);
		return FAILED;
	}
	if (header.type >= RECORD_TRACE && header.type < NR_RECORD_TYPES)
		take_record(replay, header.type, &fields);
	if (fields.is_malformed)
		return damaged(replay, "a record is malformed");
	consume(replay, sizeof(header) + header.size);
	return GOT_RECORD;
}

static void say_what_is_missing(const struct replay *replay)
{
	const struct options *options = replay->report.options;
	const struct trace *trace = &replay->report.trace;

	if (options->args && !(trace->flags & LBRCAP_F_ARGS))
		say("%s was recorded without --args", replay->name);
	if (options->stack && !(trace->flags & LBRCAP_F_STACK))
		say("%s was recorded without --stack", replay->name);
	if ((options->branch & BRANCH_USER) && !(trace->branch & BRANCH_USER))
		say("%s was recorded without --user", replay->name);
	if (options->filter.errors && trace->sites.len && trace->sites.at[0].at != AT_RETURN)
		say("%s was recorded without --return, so no hit has an errno", replay->name);
}

static enum progress read_records(struct replay *replay)
{
	struct report *report = &replay->report;
	enum progress progress = read_header(replay);

	while (progress == GOT_RECORD && !kernel_image(&report->kernel, CORE_IMAGE))
		progress = read_record(replay);
	if (progress != GOT_RECORD || !debuginfo_check_paths(&report->kernel))
		return progress == GOT_RECORD ? FAILED : progress;

	say_what_is_missing(replay);
	report_open(report);
	report_begin(report);
	replay->has_begun = true;
	while (progress == GOT_RECORD && !replay->has_ended)
		progress = read_record(replay);
	if (replay->has_ended && fill(replay, 1))
		return damaged(replay, "data follows its end");
	return progress;
}

int replay_fd(const struct options *options, int fd)
{
	struct replay replay = { .fd = fd, .name = fd == STDIN_FILENO ? "stdin" : options->read };
	struct trace *trace = &replay.report.trace;
	enum progress progress;
	struct stat file;
	bool ok;

	replay.is_file = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
	report_init(&replay.report, options);
	progress = read_records(&replay);
	ok = progress != FAILED && replay.has_begun;
	if (progress == CUT_SHORT && !replay.has_begun)
		say("%s is cut short within its header, and holds no hit", replay.name);
	else if (progress == CUT_SHORT && has_enough(&replay))
		say("stopped reading %s after %llu hit%s; the totals count only those", replay.name,
		    replay.nr_hits, plural(replay.nr_hits));
	else if (progress == CUT_SHORT)
		say("%s is cut short after %llu whole hit%s; the totals count only those",
		    replay.name, replay.nr_hits, plural(replay.nr_hits));
	if (!replay.has_ended) {
		trace->totals.delivered = replay.nr_hits;
		trace->totals.lost = replay.report.lost;
		trace->totals.hits = replay.nr_hits + replay.report.lost;
		trace->is_cut_short = true;
	}
	if (replay.has_begun)
		ok &= report_end(&replay.report);
	report_free(&replay.report);
	buf_free(&replay.input);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int replay_run(const struct options *options)
{
	bool is_stdin = strcmp(options->read, "-") == 0;
	int fd = is_stdin ? STDIN_FILENO : open(options->read, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("can't read %s: %s%s", options->read, strerror(errno),
		    errno == EACCES ? "\n  a recording belongs to whoever made it: chown it" : "");
	if (isatty(fd))
		die_usage("--read - takes a recording from a pipe or a file, not from a terminal");
	return replay_fd(options, fd);
}
