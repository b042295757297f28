// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/falloc.h>

#include "base/files.h"
#include "base/io.h"
#include "base/say.h"
#include "recording/encode.h"
#include "recording/ring.h"
#include "recording/metadata.h"
#include "recording/writer.h"

#define FLUSH_SIZE   (64 << 10)
#define RESERVE_STEP (256 << 10)

struct writer {
	const char *path;
	int fd;
	struct trace *trace;
	struct buf buf;
	struct metadata meta;

	u64 position; /* in the file, of @buf */
	u64 size;
	u64 hits;
	u64 lost;		  /* the sum of the LOST records so far */
	u64 max_size, size_limit; /* the user's, and the process's */
	bool can_reserve;
	u64 reserved; /* on the disk, so that the last record will fit */
	int full;     /* why it takes no more hits: an errno, or -1 at @max_size */
	bool has_failed;

	/* With --overwrite. */
	bool overwrites;
	struct ring ring;
	u64 sequence; /* of the segment in hand */
	bool is_segment_full;
	bool has_dropped;
	struct buf detaches; /* their records, which each segment repeats */
};

/* Returns 0 once the disk has room for a file of @size, or an errno. */
static int reserve(struct writer *writer, u64 size)
{
	for (u64 extra = RESERVE_STEP; writer->can_reserve && size > writer->reserved;) {
		if (fallocate(writer->fd, FALLOC_FL_KEEP_SIZE, (off_t)writer->reserved,
			      (off_t)(size + extra - writer->reserved)) == 0)
			writer->reserved = size + extra;
		else if (errno != ENOSPC && errno != EDQUOT && errno != EINTR)
			writer->can_reserve = false;
		else if (extra)
			extra = 0;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

static void flush(struct writer *writer)
{
	struct buf *buf = &writer->buf;

	if (writer->sequence)
		ring_salt(buf, writer->sequence);
	if (!writer->has_failed && !write_all(writer->fd, buf->data, buf->len)) {
		writer->full = errno;
		writer->has_failed = true;
	}
	/* The machine may be about to crash. This starts the disk, and doesn't wait for it. */
	if (writer->overwrites && buf->len)
		sync_file_range(writer->fd, (off_t)writer->position, (off_t)buf->len,
				SYNC_FILE_RANGE_WRITE);
	writer->position += buf->len;
	writer->size = MAX(writer->size, writer->position);
	buf->len = 0;
}

/* Of what is in the buffer, and of the end after it. */
static u64 size_to_come(const struct writer *writer)
{
	return writer->buf.len + encoded_end_size(writer->trace);
}

/* Returns 0 if the file may grow to @size, or else why it is full. */
static int check_room(struct writer *writer, u64 size)
{
	if (size > writer->max_size)
		return -1;
	return size > writer->size_limit ? EFBIG : reserve(writer, size);
}

/* Keeps what was added since @start if the end will still fit after it. */
static bool commit(struct writer *writer, size_t start)
{
	if (!writer->full)
		writer->full = check_room(writer, writer->position + size_to_come(writer));
	if (writer->full)
		writer->buf.len = start;
	else if (writer->buf.len >= FLUSH_SIZE)
		flush(writer);
	return !writer->full;
}

struct writer *writer_open(const char *path, u64 max_size, bool overwrites, struct trace *trace,
			   struct locations *locs)
{
	struct writer *writer = xzalloc(sizeof(*writer));
	struct rlimit limit;
	struct stat file;
	bool is_stream =
		stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode));

	writer->trace = trace;
	writer->meta = (struct metadata){ trace, locs, &writer->buf };
	writer->path = path;
	writer->max_size = max_size ? max_size : ~0ULL;
	writer->size_limit = ~0ULL;
	writer->overwrites = overwrites;
	if (overwrites && (is_stream || strcmp(path, "-") == 0))
		die_usage("--overwrite needs a file, and can't go back in a stream");
	if (strcmp(path, "-") == 0) {
		writer->fd = files_stdout();
	} else if (is_stream) {
		writer->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		writer->fd = files_create(path, O_EXCL);
		writer->can_reserve = true;
		if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
			writer->size_limit = limit.rlim_cur;
	}
	if (writer->fd < 0 && errno == EEXIST)
		die("%s exists, and a recording overwrites nothing\n  remove it, or choose another name",
		    path);
	if (writer->fd < 0)
		die("can't create %s: %s", path, strerror(errno));
	return writer;
}

static void add_event(struct writer *writer, const struct event *event)
{
	struct buf *buf = &writer->buf;

	if (event->type == EVENT_HIT) {
		metadata_add_hit(&writer->meta, event->hit);
		encode_hit(buf, event->hit);
	} else if (event->type == EVENT_LOSS) {
		encode_loss(buf, event->loss);
	} else if (event->type == EVENT_DETACH) {
		encode_detach(buf, event->detach);
	} else if (event->type == EVENT_FORGET) {
		record_close(buf, record_open(buf, RECORD_FORGET));
		metadata_forget(&writer->meta);
		metadata_begin(&writer->meta);
	}
}

static void add_segment_header(struct writer *writer)
{
	struct segment_header header = { writer->sequence + 1, writer->hits, writer->lost };
	struct buf *buf = &writer->buf;
	size_t start = record_open(buf, RECORD_SEGMENT);

	buf_add(buf, &header, sizeof(header));
	record_close(buf, start);
	metadata_forget(&writer->meta);
	metadata_begin(&writer->meta);
	if (writer->detaches.len)
		buf_add(buf, writer->detaches.data, writer->detaches.len);
}

/* Moves on, with a buffer that begins with the segment's header. */
static void enter_segment(struct writer *writer)
{
	u64 start = ring_segment_start(&writer->ring, writer->sequence + 1);

	writer->full = writer->full ?: check_room(writer, start + size_to_come(writer));
	if (!writer->full && lseek(writer->fd, (off_t)start, SEEK_SET) < 0)
		writer->full = errno;
	if (writer->full)
		return;
	writer->sequence++;
	writer->position = start;
	writer->is_segment_full = false;
}

/* Returns where its records begin in the buffer. The oldest segment goes only for one that fits. */
static size_t add_event_to_ring(struct writer *writer, const struct event *event)
{
	const struct ring *ring = &writer->ring;
	u64 used = writer->position - ring_segment_start(ring, writer->sequence);
	size_t before = writer->buf.len;

	if (!writer->is_segment_full) {
		add_event(writer, event);
		if (used + size_to_come(writer) <= ring->segment_size)
			return before;
		writer->buf.len = before;
		flush(writer);
		writer->is_segment_full = true;
	}
	add_segment_header(writer);
	if (event->type != EVENT_FORGET)
		add_event(writer, event);
	if (size_to_come(writer) <= ring->segment_size) {
		enter_segment(writer);
		return 0;
	}
	if (!writer->has_dropped)
		say("a hit and its code take %llu bytes, and a part of %s has %llu: it counts as lost there\n  raise --max-size",
		    size_to_come(writer), writer->path, ring->segment_size);
	writer->has_dropped = true;
	return writer->buf.len = 0;
}

static NORETURN void die_too_small(u64 size)
{
	die("--max-size is too small: this recording takes %llu bytes before its first hit", size);
}

static void begin_ring(struct writer *writer)
{
	struct buf *buf = &writer->buf;
	size_t beginning = buf->len, overhead;

	add_segment_header(writer);
	overhead = size_to_come(writer) - beginning;
	buf->len = beginning;
	writer->ring = ring_plan(buf, writer->max_size, overhead);
	if (overhead > writer->ring.segment_size)
		die_too_small(buf->len + 2 * overhead);
	flush(writer);
	fdatasync(writer->fd);
	add_segment_header(writer);
	enter_segment(writer);
}

static void writer_begin(void *sink)
{
	struct writer *writer = sink;
	u64 size;

	encode_beginning(&writer->buf, writer->trace, writer->meta.locs->kernel->release,
			 writer->overwrites);
	metadata_add_core(&writer->meta);
	if (writer->overwrites)
		begin_ring(writer);
	else
		metadata_begin(&writer->meta);
	size = size_to_come(writer);
	if (!commit(writer, 0) && writer->full < 0)
		die_too_small(size);
	if (writer->full)
		die("can't write to %s: %s", writer->path, strerror(writer->full));
}

static void writer_event(void *sink, const struct event *event)
{
	struct writer *writer = sink;
	size_t start = writer->buf.len;

	if (event->type == EVENT_FLUSH || event->type == EVENT_REPORT) {
		flush(writer);
		start = 0;
	} else if (writer->overwrites) {
		start = add_event_to_ring(writer, event);
	} else {
		add_event(writer, event);
	}
	if (!commit(writer, start))
		writer->trace->is_full = true;
	else if (event->type == EVENT_HIT)
		writer->hits++;
	else if (event->type == EVENT_LOSS)
		writer->lost += event->loss->count;
	else if (event->type == EVENT_DETACH)
		encode_detach(&writer->detaches, event->detach);
}

static void writer_end(void *sink)
{
	AUTO_FREE struct writer *writer = sink;

	encode_end(&writer->buf, writer->trace, writer->lost);
	flush(writer);
	/* Gives back the room that was reserved and not used. */
	if ((writer->reserved && !writer->has_failed &&
	     ftruncate(writer->fd, (off_t)writer->size)) ||
	    (writer->fd != STDOUT_FILENO && close(writer->fd)))
		writer->full = errno;

	if (writer->full < 0)
		say("stopped at --max-size; %s is complete", writer->path);
	else if (writer->full && writer->full != EPIPE)
		say("stopped, since %s takes no more: %s\n  the hits that it holds can be read; --max-size stops in time",
		    writer->path, strerror(writer->full));
	metadata_forget(&writer->meta);
	buf_free(&writer->buf);
	buf_free(&writer->detaches);
	writer->trace->has_failed |= writer->full > 0 && writer->full != EPIPE;
}

const struct sink_ops writer_ops = { writer_begin, writer_event, writer_end };
