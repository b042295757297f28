// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/falloc.h>

#include "base/crc32c.h"
#include "base/files.h"
#include "base/io.h"
#include "base/say.h"
#include "recording/format.h"
#include "recording/metadata.h"
#include "recording/writer.h"

#define FLUSH_SIZE   (64 << 10)
#define RESERVE_STEP (256 << 10)
#define PATH_PART    (MAX_RECORD / 2)
#define LOSS_SIZE    (sizeof(struct record_header) + 2 * sizeof(u64) + sizeof(u32))

struct writer {
	const char *path;
	int fd;
	struct trace *trace;
	struct buf buf;
	struct metadata meta;

	u64 written;
	u64 lost;		  /* the sum of the LOST records so far */
	u64 max_size, size_limit; /* the user's, and the process's */
	bool can_reserve;
	u64 reserved; /* on the disk, so that the last record will fit */
	int full;     /* why it takes no more hits: an errno, or -1 at @max_size */
	bool has_failed;
};

static void add_loss(struct buf *buf, const struct loss *loss)
{
	size_t start = record_open(buf, RECORD_LOST);

	put_u64(buf, loss->time_ns);
	put_u64(buf, loss->count);
	put_u32(buf, loss->cpu);
	record_close(buf, start);
}

static void add_path(struct buf *buf, const struct hit *hit)
{
	for (size_t at = 0; hit->path && at < hit->stepping.size; at += PATH_PART) {
		size_t start = record_open(buf, RECORD_PATH);

		put_u32(buf, hit->stepping.path);
		buf_add(buf, hit->path + at, MIN(PATH_PART, hit->stepping.size - at));
		record_close(buf, start);
	}
}

/* Losses that found the file full get one LOST record here, so that they add up to the total. */
static void add_end(struct writer *writer)
{
	const struct trace *trace = writer->trace;
	struct buf *buf = &writer->buf;
	size_t start;

	if (trace->totals.lost > writer->lost)
		add_loss(buf, &(struct loss){ 0, trace->totals.lost - writer->lost, UNKNOWN_CPU });
	start = record_open(buf, RECORD_END);
	buf_add(buf, &trace->totals, sizeof(trace->totals));
	put_u32(buf, trace->has_command_status ? (u32)trace->command_status : NO_COMMAND_STATUS);
	vector_for_each(site, &trace->sites)
		buf_add(buf, &site->totals, sizeof(site->totals));
	if (trace_is_stepped(trace))
		buf_add(buf, &trace->stepped, sizeof(trace->stepped));
	record_close(buf, start);
}

static size_t end_size(const struct trace *trace)
{
	return LOSS_SIZE + sizeof(struct record_header) + sizeof(trace->totals) + sizeof(u32) +
	       trace->sites.len * sizeof(struct lbrcap_site_totals) + sizeof(trace->stepped);
}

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
	if (!writer->has_failed && !write_all(writer->fd, writer->buf.data, writer->buf.len)) {
		writer->full = errno;
		writer->has_failed = true;
	}
	writer->written += writer->buf.len;
	writer->buf.len = 0;
}

/* Keeps what was added since @start if the end will still fit after it. */
static bool commit(struct writer *writer, size_t start)
{
	u64 size = writer->written + writer->buf.len + end_size(writer->trace);

	if (!writer->full && size > writer->max_size)
		writer->full = -1;
	if (!writer->full)
		writer->full = size > writer->size_limit ? EFBIG : reserve(writer, size);
	if (writer->full)
		writer->buf.len = start;
	else if (writer->buf.len >= FLUSH_SIZE)
		flush(writer);
	return !writer->full;
}

struct writer *writer_open(const char *path, u64 max_size, struct trace *trace,
			   struct locations *locs)
{
	struct writer *writer = xzalloc(sizeof(*writer));
	struct rlimit limit;
	struct stat file;

	writer->trace = trace;
	writer->meta = (struct metadata){ trace, locs, &writer->buf };
	writer->path = path;
	writer->max_size = max_size ? max_size : ~0ULL;
	writer->size_limit = ~0ULL;
	if (strcmp(path, "-") == 0) {
		writer->fd = files_stdout();
	} else if (stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode))) {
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

static void writer_begin(void *sink)
{
	struct writer *writer = sink;
	struct recording_header header = { .version = RECORDING_VERSION };
	const struct trace *trace = writer->trace;
	struct buf *buf = &writer->buf;
	size_t start, size;

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	header.crc = crc32c(&header, offsetof(struct recording_header, crc));
	buf_add(buf, &header, sizeof(header));

	start = record_open(buf, RECORD_TRACE);
	put_string(buf, LBRCAP_RELEASE);
	put_string(buf, writer->meta.locs->kernel->release);
	put_u64(buf, trace->boot_time_ns);
	buf_add(buf, &trace->lbr, sizeof(trace->lbr));
	put_u32(buf, trace->branch_filter);
	put_u32(buf, trace->flags);
	put_u32(buf, trace->sites.len);
	vector_for_each(site, &trace->sites) {
		u8 fields[] = { site->at, site->result, site->trigger,
				(site->is_refused ? SITE_REFUSED : 0) |
					(site->may_be_inlined ? SITE_MAY_BE_INLINED : 0) |
					(site->is_syscall ? SITE_SYSCALL : 0) };

		put_u64(buf, site->addr);
		buf_add(buf, fields, sizeof(fields));
		put_string(buf, site->probe);
	}
	if (trace_is_stepped(trace))
		put_u32(buf, trace->is_about_failures ? TRACE_FAILURES : 0);
	record_close(buf, start);
	metadata_begin(&writer->meta);

	size = buf->len + end_size(trace);
	if (!commit(writer, 0) && writer->full < 0)
		die("--max-size is too small: this recording takes %zu bytes before its first hit",
		    size);
	if (writer->full)
		die("can't write to %s: %s", writer->path, strerror(writer->full));
}

static void writer_event(void *sink, const struct event *event)
{
	struct writer *writer = sink;
	struct buf *buf = &writer->buf;
	size_t before = buf->len, start;

	switch (event->type) {
	case EVENT_HIT:
		metadata_add_hit(&writer->meta, event->hit);
		add_path(buf, event->hit);
		start = record_open(buf, RECORD_HIT);
		buf_add(buf, event->hit->record, event->hit->head.size);
		record_close(buf, start);
		break;
	case EVENT_LOSS:
		add_loss(buf, event->loss);
		break;
	case EVENT_DETACH:
		start = record_open(buf, RECORD_DETACHED);
		put_u64(buf, event->detach->time_ns);
		put_u32(buf, event->detach->site);
		put_u32(buf, event->detach->reason);
		put_string(buf, event->detach->text);
		record_close(buf, start);
		break;
	case EVENT_FORGET:
		record_close(buf, record_open(buf, RECORD_FORGET));
		metadata_forget(&writer->meta);
		metadata_begin(&writer->meta);
		break;
	case EVENT_PATH:
		break;
	case EVENT_FLUSH:
		flush(writer);
		before = 0;
		break;
	}
	if (!commit(writer, before))
		writer->trace->is_full = true;
	else if (event->type == EVENT_LOSS)
		writer->lost += event->loss->count;
}

static void writer_end(void *sink)
{
	AUTO_FREE struct writer *writer = sink;

	add_end(writer);
	flush(writer);
	/* Gives back the room that was reserved and not used. */
	if ((writer->reserved && !writer->has_failed &&
	     ftruncate(writer->fd, (off_t)writer->written)) ||
	    (writer->fd != STDOUT_FILENO && close(writer->fd)))
		writer->full = errno;

	if (writer->full < 0)
		say("stopped at --max-size; %s is complete", writer->path);
	else if (writer->full && writer->full != EPIPE)
		say("stopped, since %s takes no more: %s\n  the hits that it holds can be read; --max-size stops in time",
		    writer->path, strerror(writer->full));
	metadata_forget(&writer->meta);
	buf_free(&writer->buf);
	writer->trace->has_failed |= writer->full > 0 && writer->full != EPIPE;
}

const struct sink_ops writer_ops = { writer_begin, writer_event, writer_end };
