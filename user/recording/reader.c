// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/say.h"
#include "base/io.h"
#include "recording/decode.h"
#include "recording/reader.h"

#define READ_SIZE (128 << 10)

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
	TORN,	/* a checksum is wrong */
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
		{ "\x7f"
		  "ELF",
		  "if it is a vmcore, give its log: 'vmcore-dmesg FILE | lbrcap-read --read -'" },
		{ "{\"type\"", "it is JSON output; only --write makes a recording" },
		{ "\x89LBRCAP\r", "its line ends were converted: copy it again, in binary mode" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (input->len >= strlen(kinds[i].magic) &&
		    memcmp(input->data, kinds[i].magic, strlen(kinds[i].magic)) == 0)
			return kinds[i].advice;
	return input->len ? NULL : "it is empty";
}

static bool has_magic(const struct buf *input)
{
	return input->len &&
	       memcmp(input->data, RECORDING_MAGIC, MIN(input->len, strlen(RECORDING_MAGIC))) == 0;
}

static enum progress read_header(struct reader *reader)
{
	struct recording_header header;
	bool is_whole = fill(reader, sizeof(header));
	const struct buf *input = &reader->input;

	if (reader->error)
		return at_end(reader);
	if (!has_magic(input)) {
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

static enum progress read_record(struct reader *reader, bool begins_segment)
{
	struct record_header header;
	const char *payload;

	if (!fill(reader, sizeof(header)))
		return at_end(reader);
	memcpy(&header, reader->input.data + reader->taken, sizeof(header));
	if (!begins_segment)
		header.crc ^= (u32)reader->salt;
	if (header.crc != crc32c(&header, offsetof(struct record_header, crc)) ||
	    header.size > MAX_RECORD)
		return TORN;
	if (!fill(reader, sizeof(header) + header.size))
		return at_end(reader);
	payload = reader->input.data + reader->taken + sizeof(header);
	if (header.payload_crc != crc32c(payload, header.size))
		return TORN;
	if (header.type & RECORD_ESSENTIAL) {
		say("%s has a record that is newer than this lbrcap-read\n  use a later release",
		    reader->name);
		return FAILED;
	}
	if (header.type >= RECORD_TRACE && header.type < NR_RECORD_TYPES &&
	    !decode_record(reader, header.type, payload, header.size))
		return damaged(reader, "a record is malformed");
	reader->taken += sizeof(header) + header.size;
	reader->offset += sizeof(header) + header.size;
	return GOT_RECORD;
}

bool reader_may_be_log(struct reader *reader)
{
	const struct buf *input = &reader->input;

	fill(reader, sizeof(struct recording_header));
	return input->len && !has_magic(input) && !guess_foreign(input);
}

bool reader_begin(struct reader *reader)
{
	enum progress progress = read_header(reader);
	struct stat file;

	reader->is_file = fstat(reader->fd, &file) == 0 && S_ISREG(file.st_mode);
	while (progress == GOT_RECORD && !kernel_image(reader->locs->kernel, CORE_IMAGE))
		progress = read_record(reader, false);
	if (progress == TORN)
		damaged(reader, "a checksum is wrong");
	if (progress == CUT_SHORT)
		say("%s is cut short within its header, and holds no hit", reader->name);
	return reader->has_begun = progress == GOT_RECORD;
}

/* A ring's oldest segment may be anywhere, so a stream is saved first. */
static bool save_stream(struct reader *reader, FILE *copy)
{
	struct buf *input = &reader->input;

	if (!copy || lseek(fileno(copy), (off_t)reader->offset, SEEK_SET) < 0)
		return false;
	for (; fill(reader, 1); reader->taken = input->len)
		if (!write_all(fileno(copy), input->data + reader->taken,
			       input->len - reader->taken))
			return false;
	reader->fd = fileno(copy);
	reader->is_file = true;
	errno = reader->error;
	return !errno;
}

/* By a writer that still runs, since the segments were listed. The input is at its start. */
static bool is_overwritten(struct reader *reader, const struct ring_segment *segment)
{
	struct segment_header header;

	if (!fill(reader, sizeof(struct record_header) + sizeof(header)))
		return false;
	memcpy(&header, reader->input.data + sizeof(struct record_header), sizeof(header));
	return header.sequence != segment->sequence;
}

/* A segment ends where its checksums do. The next one's counts show whether any hit is missing. */
static enum progress read_segments(struct reader *reader)
{
	AUTO_FREE struct segments segments = ring_segments(&reader->ring, reader->fd);

	vector_for_each(segment, &segments) {
		enum progress progress = GOT_RECORD;

		reader->offset = lseek(reader->fd, (off_t)segment->start, SEEK_SET);
		reader->taken = reader->input.len = 0;
		if (is_overwritten(reader, segment))
			continue;
		while (progress == GOT_RECORD && !reader->has_ended &&
		       reader->offset - segment->start < reader->ring.segment_size)
			progress = read_record(reader, reader->offset == segment->start);
		if (progress == FAILED || reader->has_ended)
			return progress;
	}
	return CUT_SHORT;
}

static enum progress read_ring(struct reader *reader)
{
	FILE *copy = reader->is_file ? NULL : tmpfile();
	enum progress progress = FAILED;

	reader->ring.start = reader->offset;
	if (reader->is_file || save_stream(reader, copy))
		progress = read_segments(reader);
	else
		say("can't copy %s to a temporary file: %s\n  name the file itself", reader->name,
		    strerror(errno));
	if (copy)
		fclose(copy);
	return progress;
}

bool reader_events(struct reader *reader)
{
	enum progress progress = GOT_RECORD;
	struct trace *trace = reader->trace;
	struct lbrcap_totals *totals = &trace->totals;

	while (progress == GOT_RECORD && !reader->has_ended && !reader->ring.nr_segments)
		progress = read_record(reader, false);
	if (progress == GOT_RECORD && !reader->has_ended)
		progress = read_ring(reader);
	else if (progress == TORN)
		progress = damaged(reader, "a checksum is wrong");
	else if (reader->has_ended && fill(reader, 1))
		progress = damaged(reader, "data follows its end");
	if (progress == CUT_SHORT)
		say(reader->has_enough ?
			    "stopped reading %s after %llu hit%s; the totals count only those" :
			    "%s is cut short after %llu whole hit%s; the totals count only those",
		    reader->name, reader->nr_hits, plural(reader->nr_hits));
	if (!reader->has_ended) {
		totals->delivered = reader->nr_hits;
		totals->filtered = trace->overwritten;
		totals->lost = reader->nr_lost + reader->nr_missing;
		totals->hits = totals->delivered + totals->filtered + totals->lost;
		trace->is_cut_short = true;
	}
	return progress != FAILED;
}
