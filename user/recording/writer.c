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
#define LOSS_SIZE    (sizeof(struct record_header) + 2 * sizeof(u64) + sizeof(u32))

struct recorder {
	const char *path;
	int fd;
	const struct trace *trace;
	struct buf buf;
	struct legend legend;

	u64 written;
	u64 lost;		  /* in the losses that it holds */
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

/* The losses that came when the file was full become one, so that all still add up. */
static void add_end(struct recorder *recorder)
{
	const struct trace *trace = recorder->trace;
	struct buf *buf = &recorder->buf;
	size_t start;

	if (trace->totals.lost > recorder->lost)
		add_loss(buf,
			 &(struct loss){ 0, trace->totals.lost - recorder->lost, UNKNOWN_CPU });
	start = record_open(buf, RECORD_END);
	buf_add(buf, &trace->totals, sizeof(trace->totals));
	put_u32(buf, trace->has_command_status ? (u32)trace->command_status : NO_COMMAND_STATUS);
	vector_for_each(site, &trace->sites)
		buf_add(buf, &site->totals, sizeof(site->totals));
	record_close(buf, start);
}

static size_t end_size(const struct trace *trace)
{
	return LOSS_SIZE + sizeof(struct record_header) + sizeof(trace->totals) + sizeof(u32) +
	       trace->sites.len * sizeof(struct lbrcap_site_totals);
}

/* Returns 0 once the disk has room for a file of @size, or an errno. */
static int reserve(struct recorder *recorder, u64 size)
{
	for (u64 extra = RESERVE_STEP; recorder->can_reserve && size > recorder->reserved;) {
		if (fallocate(recorder->fd, FALLOC_FL_KEEP_SIZE, (off_t)recorder->reserved,
			      (off_t)(size + extra - recorder->reserved)) == 0)
			recorder->reserved = size + extra;
		else if (errno != ENOSPC && errno != EDQUOT && errno != EINTR)
			recorder->can_reserve = false;
		else if (extra)
			extra = 0;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

static bool flush(struct recorder *recorder)
{
	if (!recorder->has_failed &&
	    !write_all(recorder->fd, recorder->buf.data, recorder->buf.len)) {
		recorder->full = errno;
		recorder->has_failed = true;
	}
	recorder->written += recorder->buf.len;
	recorder->buf.len = 0;
	return !recorder->full;
}

/* Keeps what was added since @start if the end will still fit after it. */
static bool commit(struct recorder *recorder, size_t start)
{
	u64 size = recorder->written + recorder->buf.len + end_size(recorder->trace);

	if (!recorder->full && size > recorder->max_size)
		recorder->full = -1;
	if (!recorder->full)
		recorder->full = size > recorder->size_limit ? EFBIG : reserve(recorder, size);
	if (recorder->full)
		recorder->buf.len = start;
	else if (recorder->buf.len >= FLUSH_SIZE)
		flush(recorder);
	return !recorder->full;
}

struct recorder *recorder_open(const char *path, u64 max_size, const struct trace *trace,
			       struct places *places)
{
	struct recorder *recorder = xzalloc(sizeof(*recorder));
	struct rlimit limit;
	struct stat file;

	recorder->trace = trace;
	recorder->legend = (struct legend){ trace, places, &recorder->buf };
	recorder->path = path;
	recorder->max_size = max_size ? max_size : ~0ULL;
	recorder->size_limit = ~0ULL;
	if (strcmp(path, "-") == 0) {
		recorder->fd = files_stdout();
	} else if (stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode))) {
		recorder->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		recorder->fd = files_create(path, O_EXCL);
		recorder->can_reserve = true;
		if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
			recorder->size_limit = limit.rlim_cur;
	}
	if (recorder->fd < 0 && errno == EEXIST)
		die("%s exists, and a recording overwrites nothing\n  remove it, or choose another name",
		    path);
	if (recorder->fd < 0)
		die("can't create %s: %s", path, strerror(errno));
	return recorder;
}

static void recorder_begin(void *sink)
{
	struct recorder *recorder = sink;
	struct recording_header header = { .version = RECORDING_VERSION };
	const struct trace *trace = recorder->trace;
	struct buf *buf = &recorder->buf;
	size_t start, size;

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	header.crc = crc32c(&header, offsetof(struct recording_header, crc));
	buf_add(buf, &header, sizeof(header));

	start = record_open(buf, RECORD_TRACE);
	put_string(buf, LBRCAP_RELEASE);
	put_string(buf, recorder->legend.places->kernel->release);
	put_u64(buf, trace->boot_time_ns);
	buf_add(buf, &trace->lbr, sizeof(trace->lbr));
	put_u32(buf, trace->branch);
	put_u32(buf, trace->flags);
	put_u32(buf, trace->sites.len);
	vector_for_each(site, &trace->sites) {
		u8 fields[] = { site->at, site->result, site->route,
				(site->is_refused ? SITE_REFUSED : 0) |
					(site->may_be_inlined ? SITE_MAY_BE_INLINED : 0) };

		put_u64(buf, site->addr);
		buf_add(buf, fields, sizeof(fields));
		put_string(buf, site->probe);
	}
	record_close(buf, start);
	legend_begin(&recorder->legend);

	size = buf->len + end_size(trace);
	if (!commit(recorder, 0) && recorder->full < 0)
		die("--max-size is too small: this recording takes %zu bytes before its first hit",
		    size);
	if (recorder->full)
		die("can't write to %s: %s", recorder->path, strerror(recorder->full));
}

static bool recorder_event(void *sink, const struct event *event)
{
	struct recorder *recorder = sink;
	struct buf *buf = &recorder->buf;
	size_t before = buf->len, start;

	switch (event->type) {
	case EVENT_HIT:
		legend_add_hit(&recorder->legend, event->hit);
		start = record_open(buf, RECORD_HIT);
		buf_add(buf, event->hit->record, event->hit->head.size);
		record_close(buf, start);
		break;
	case EVENT_LOSS:
		add_loss(buf, event->loss);
		if (!commit(recorder, before))
			return false;
		recorder->lost += event->loss->count;
		return true;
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
		legend_forget(&recorder->legend);
		legend_begin(&recorder->legend);
		break;
	case EVENT_FLUSH:
		return flush(recorder);
	}
	return commit(recorder, before);
}

static bool recorder_end(void *sink)
{
	AUTO_FREE struct recorder *recorder = sink;

	add_end(recorder);
	flush(recorder);
	/* Gives back the room that was reserved and not used. */
	if ((recorder->reserved && !recorder->has_failed &&
	     ftruncate(recorder->fd, (off_t)recorder->written)) ||
	    (recorder->fd != STDOUT_FILENO && close(recorder->fd)))
		recorder->full = errno;

	if (recorder->full < 0)
		say("stopped at --max-size; %s is complete", recorder->path);
	else if (recorder->full && recorder->full != EPIPE)
		say("stopped, since %s takes no more: %s\n  the hits that it holds can be read; --max-size stops in time",
		    recorder->path, strerror(recorder->full));
	legend_forget(&recorder->legend);
	buf_free(&recorder->buf);
	return recorder->full <= 0 || recorder->full == EPIPE;
}

const struct sink_ops recorder_ops = { recorder_begin, recorder_event, recorder_end };
