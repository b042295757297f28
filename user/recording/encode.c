// SPDX-License-Identifier: GPL-2.0
#include "base/crc32c.h"
#include "recording/encode.h"
#include "recording/format.h"

#define PATH_PART (MAX_RECORD / 2)
#define LOSS_SIZE (sizeof(struct record_header) + 2 * sizeof(u64) + sizeof(u32))

/* The lowest that will do, so that an older release can read what it understands. */
static u32 version_of(const struct trace *trace, bool is_ring)
{
	vector_for_each(site, &trace->sites)
		if (!site_is_code(site))
			return 2;
	return is_ring ? 2 : 1;
}

static void put_site(struct buf *buf, const struct site *site)
{
	u8 fields[] = { site->at, site->result, site->trigger,
			(site->is_refused ? SITE_REFUSED : 0) |
				(site->may_be_inlined ? SITE_MAY_BE_INLINED : 0) |
				(site->is_syscall ? SITE_SYSCALL : 0) };

	put_u64(buf, site->addr);
	buf_add(buf, fields, sizeof(fields));
	put_string(buf, site->probe);
}

static void put_types(struct buf *buf, const struct site *site)
{
	u8 fields[] = { site->watch_size, site->result_form, site->params.len };

	buf_add(buf, fields, sizeof(fields));
	vector_for_each(param, &site->params) {
		buf_add(buf, (u8[]){ param->size, param->form }, 2);
		put_string(buf, param->name);
		put_string(buf, param->type);
	}
}

void encode_beginning(struct buf *buf, const struct trace *trace, const char *kernel_release,
		      bool is_ring)
{
	struct recording_header header = { .version = version_of(trace, is_ring) };
	size_t start;

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	header.crc = crc32c(&header, offsetof(struct recording_header, crc));
	buf_add(buf, &header, sizeof(header));

	start = record_open(buf, RECORD_TRACE);
	put_string(buf, LBRCAP_RELEASE);
	put_string(buf, kernel_release);
	put_u64(buf, trace->boot_time_ns);
	buf_add(buf, &trace->lbr, sizeof(trace->lbr));
	put_u32(buf, trace->branch_filter);
	put_u32(buf, trace->flags);
	put_u32(buf, trace->sites.len);
	vector_for_each(site, &trace->sites)
		put_site(buf, site);
	if (trace_is_stepped(trace))
		put_u32(buf, trace->is_about_failures ? TRACE_FAILURES : 0);
	vector_for_each(site, &trace->sites)
		put_types(buf, site);
	record_close(buf, start);

	if (!trace->is_in_pid_namespace)
		return;
	start = record_open(buf, RECORD_PID_NAMESPACE);
	put_u32(buf, trace->host_ids.len);
	vector_for_each(id, &trace->host_ids)
		buf_add(buf, id, sizeof(*id));
	record_close(buf, start);
}

void encode_hit(struct buf *buf, const struct hit *hit)
{
	size_t start;

	for (size_t at = 0; hit->path && at < hit->stepping.size; at += PATH_PART) {
		start = record_open(buf, RECORD_PATH);
		put_u32(buf, hit->stepping.path);
		buf_add(buf, hit->path + at, MIN(PATH_PART, hit->stepping.size - at));
		record_close(buf, start);
	}
	start = record_open(buf, RECORD_HIT);
	buf_add(buf, hit->record, hit->head.size);
	record_close(buf, start);
}

void encode_loss(struct buf *buf, const struct loss *loss)
{
	size_t start = record_open(buf, RECORD_LOST);

	put_u64(buf, loss->time_ns);
	put_u64(buf, loss->count);
	put_u32(buf, loss->cpu);
	record_close(buf, start);
}

void encode_detach(struct buf *buf, const struct detach *detach)
{
	size_t start = record_open(buf, RECORD_DETACHED);

	put_u64(buf, detach->time_ns);
	put_u32(buf, detach->site);
	put_u32(buf, detach->reason);
	put_string(buf, detach->text);
	record_close(buf, start);
}

void encode_end(struct buf *buf, const struct trace *trace, u64 lost)
{
	size_t start;

	if (trace->totals.lost > lost)
		encode_loss(buf, &(struct loss){ 0, trace->totals.lost - lost, UNKNOWN_CPU });
	start = record_open(buf, RECORD_END);
	buf_add(buf, &trace->totals, sizeof(trace->totals));
	put_u32(buf, trace->has_command_status ? (u32)trace->command_status : NO_COMMAND_STATUS);
	vector_for_each(site, &trace->sites)
		buf_add(buf, &site->totals, sizeof(site->totals));
	if (trace_is_stepped(trace))
		buf_add(buf, &trace->stepped, sizeof(trace->stepped));
	put_u64(buf, trace->bad_pointers);
	record_close(buf, start);
}

size_t encoded_end_size(const struct trace *trace)
{
	return LOSS_SIZE + sizeof(struct record_header) + sizeof(trace->totals) + sizeof(u32) +
	       trace->sites.len * sizeof(struct lbrcap_site_totals) + sizeof(trace->stepped) +
	       sizeof(u64);
}
