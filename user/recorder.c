// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/falloc.h>

#include "deciding.h"
#include "recorder.h"
#include "recording.h"
#include "run.h"

#define FLUSH_SIZE     (64 << 10)
#define RESERVE_STEP   (256 << 10)
#define MAX_FUNCTION   (64 << 10) /* of code that is recorded */
#define MAX_PATHS_SEEN 65536

struct cold_part {
	u64 hash; /* of its function's name */
	u64 addr;
};

struct recorder {
	const char *path;
	int fd;
	const struct trace *trace;
	struct places *places;
	struct buf buf;

	u64 written;
	u64 max_size, size_limit; /* the user's, and the process's */
	bool can_reserve;
	u64 reserved; /* on the disk, so that the last record will fit */
	int full;     /* why it takes no more hits: an errno, or -1 at @max_size */
	bool has_failed;

	VECTOR(const struct symbol *) thunks;
	VECTOR(struct cold_part) cold_parts;

	/* What it holds since the last RECORD_FORGET. */

	struct table images, symbols, blocks, paths;
};

static void put_u32(struct buf *buf, u32 value)
{
	buf_add(buf, &value, sizeof(value));
}

static void put_u64(struct buf *buf, u64 value)
{
	buf_add(buf, &value, sizeof(value));
}

static void put_string(struct buf *buf, const char *text)
{
	buf_str(buf, text ? text : "");
	buf_char(buf, '\0');
}

static void add_image(struct recorder *recorder, const char *name)
{
	struct kernel *kernel = recorder->places->kernel;
	struct image *image = kernel_image(kernel, name);
	struct buf *buf = &recorder->buf;
	size_t start;

	if (!image || !table_mark(&recorder->images, hash_mix(hash_string(name), image->base)))
		return;
	image_describe(kernel, image);
	start = record_open(buf, RECORD_IMAGE);
	put_string(buf, name);
	put_u64(buf, image->base);
	put_u32(buf, image->build_id_size);
	buf_add(buf, image->build_id, image->build_id_size);
	put_u32(buf, image->sections.len);
	for (size_t i = 0; i < image->sections.len; i++) {
		put_string(buf, image->sections.at[i].name);
		put_u64(buf, image->sections.at[i].addr);
	}
	record_close(buf, start);
}

static void add_symbol(struct recorder *recorder, const struct symbol *symbol)
{
	const struct symtab *symtab = &recorder->places->kernel->symtab;
	struct buf *buf = &recorder->buf;
	size_t start;

	add_image(recorder, symbol_module(symtab, symbol));
	start = record_open(buf, RECORD_SYMBOL);
	put_u64(buf, symbol->addr);
	put_u32(buf, symbol->size);
	put_string(buf, symbol_name(symtab, symbol));
	put_string(buf, symbol_module(symtab, symbol));
	record_close(buf, start);
}

static void add_code(struct recorder *recorder, const struct symbol *symbol)
{
	u64 first = symbol->addr - symbol->addr % CODE_BLOCK;
	u64 end = symbol->addr + MIN(symbol->size, MAX_FUNCTION);

	for (u64 addr = first; addr - first < end - first; addr += CODE_BLOCK) {
		const u8 *block = code_block(&recorder->places->kernel->code, addr);

		if (block && table_mark(&recorder->blocks, addr)) {
			size_t start = record_open(&recorder->buf, RECORD_CODE);

			put_u64(&recorder->buf, addr);
			buf_add(&recorder->buf, block, CODE_BLOCK);
			record_close(&recorder->buf, start);
		}
	}
}

static void add_part(struct recorder *recorder, u64 addr)
{
	const struct symbol *symbol = symtab_find(&recorder->places->kernel->symtab, addr);

	if (symbol && table_mark(&recorder->symbols, symbol->addr)) {
		add_symbol(recorder, symbol);
		add_code(recorder, symbol);
	}
}

/* With its other parts, since the search for a deciding branch goes where no hit has been. */
static void add_function(struct recorder *recorder, const struct symbol *function)
{
	const struct symtab *symtab = &recorder->places->kernel->symtab;
	const char *name = symbol_name(symtab, function);
	bool is_cold;
	u64 hash;

	if (table_get(&recorder->symbols, function->addr))
		return;
	add_part(recorder, function->addr);
	hash = function_hash(name);
	for (size_t i = 0; i < recorder->cold_parts.len; i++)
		if (recorder->cold_parts.at[i].hash == hash)
			add_part(recorder, recorder->cold_parts.at[i].addr);
	/* Slow, but few hits come to a cold part before they come to its function. */
	is_cold = name_role(name) == ROLE_COLD;
	for (size_t i = 0; is_cold && i < symtab->symbols.len; i++)
		if (same_function(name, symbol_name(symtab, &symtab->symbols.at[i])))
			add_part(recorder, symtab->symbols.at[i].addr);
}

static void index_symbols(struct recorder *recorder)
{
	const struct symtab *symtab = &recorder->places->kernel->symtab;

	recorder->cold_parts.len = recorder->thunks.len = 0;
	for (size_t i = 0; i < symtab->symbols.len; i++) {
		const struct symbol *symbol = &symtab->symbols.at[i];
		const char *name = symbol_name(symtab, symbol);
		enum role role = name_role(name);

		if (role == ROLE_COLD)
			*vector_add(&recorder->cold_parts) =
				(struct cold_part){ function_hash(name), symbol->addr };
		else if (role >= ROLE_INDIRECT_THUNK && symtab_find(symtab, symbol->addr) == symbol)
			*vector_add(&recorder->thunks) = symbol;
	}
}

static void add_new_place(struct recorder *recorder, struct place *place)
{
	const struct symbol *function = symtab_find(&recorder->places->kernel->symtab, place->addr);
	struct buf *buf = &recorder->buf;
	size_t start;

	place->is_recorded = true;
	if (function)
		add_function(recorder, function);
	if (is_kernel_address(place->addr) && !place->source.frames.len)
		return;
	start = record_open(buf, RECORD_PLACE);
	put_u64(buf, place->addr);
	put_u32(buf, place->pid);
	put_string(buf, place->is_named && !function ? place->label : NULL);
	put_string(buf, function ? NULL : place->module);
	put_u32(buf, place->source.frames.len);
	for (size_t i = 0; i < place->source.frames.len; i++) {
		put_string(buf, place->source.frames.at[i].line);
		put_string(buf, place->source.frames.at[i].function);
	}
	record_close(buf, start);
}

static inline void add_place(struct recorder *recorder, struct place *place)
{
	if (!place->is_recorded)
		add_new_place(recorder, place);
}

/* The functions that a run passes through, between those of its ends. */
static inline void add_run(struct recorder *recorder, const struct place *start,
			   const struct place *end)
{
	const struct symbol *symbol;

	if (start->function == end->function || end->addr - start->addr > MAX_CROSSING_RUN)
		return;
	for (u64 addr = start->addr;
	     addr < end->function &&
	     (symbol = symtab_find(&recorder->places->kernel->symtab, addr));
	     addr = symbol->addr + symbol->size)
		add_function(recorder, symbol);
}

/* What every part of a recording begins with. */
static void add_basics(struct recorder *recorder)
{
	add_image(recorder, CORE_IMAGE);
	/* Code is understood by what it jumps to, also where it didn't. */
	for (size_t i = 0; i < recorder->thunks.len; i++)
		add_symbol(recorder, recorder->thunks.at[i]);
	for (size_t i = 0; i < recorder->trace->sites.len; i++)
		add_place(recorder,
			  places_get(recorder->places, recorder->trace->sites.at[i].addr));
}

/* A check that fell through is in no entry, but a summary will want its source line. */
static void add_deciding_place(struct recorder *recorder, const struct hit *hit)
{
	struct decision decision;
	struct path path;

	if (recorder->paths.len == MAX_PATHS_SEEN)
		table_clear(&recorder->paths, NULL);
	path_fold(&path, hit, recorder->trace, recorder->places);
	path_cut_at_entry(&path, hit);
	if (!table_mark(&recorder->paths, hash_mix(path_hash(&path), hit->head.retval)))
		return;
	decision = decide_by_value(&path, hit, recorder->trace, recorder->places);
	if (decision.at)
		add_place(recorder, decision.at);
}

static void add_end(struct recorder *recorder)
{
	const struct trace *trace = recorder->trace;
	struct buf *buf = &recorder->buf;
	size_t start = record_open(buf, RECORD_END);

	buf_add(buf, &trace->totals, sizeof(trace->totals));
	put_u32(buf, trace->has_command_status ? (u32)trace->command_status : NO_COMMAND_STATUS);
	for (size_t i = 0; i < trace->sites.len; i++)
		buf_add(buf, &trace->sites.at[i].totals, sizeof(trace->sites.at[i].totals));
	record_close(buf, start);
}

static size_t end_size(const struct trace *trace)
{
	return sizeof(struct record_header) + sizeof(trace->totals) + sizeof(u32) +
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
		recorder_flush(recorder);
	return !recorder->full;
}

static const char *unbegun;

static void remove_unbegun(void)
{
	if (unbegun)
		unlink(unbegun);
}

struct recorder *recorder_open(const struct options *options, const struct trace *trace,
			       struct places *places)
{
	struct recorder *recorder = xzalloc(sizeof(*recorder));
	const char *path = options->write;
	struct rlimit limit;
	struct stat file;

	recorder->trace = trace;
	recorder->places = places;
	index_symbols(recorder);
	recorder->path = path;
	recorder->max_size = options->max_size ? options->max_size : ~0ULL;
	recorder->size_limit = ~0ULL;
	if (strcmp(path, "-") == 0) {
		recorder->fd = STDOUT_FILENO;
	} else if (stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode))) {
		recorder->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		recorder->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		recorder->can_reserve = true;
		unbegun = recorder->fd < 0 ? NULL : path;
		atexit(remove_unbegun);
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

void recorder_begin(struct recorder *recorder)
{
	struct recording_header header = { .version = RECORDING_VERSION };
	const struct trace *trace = recorder->trace;
	struct buf *buf = &recorder->buf;
	size_t start, size;

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	header.crc = recording_crc(&header, offsetof(struct recording_header, crc));
	buf_add(buf, &header, sizeof(header));

	start = record_open(buf, RECORD_TRACE);
	put_string(buf, LBRCAP_RELEASE);
	put_string(buf, recorder->places->kernel->release);
	put_u64(buf, trace->boot_time_ns);
	buf_add(buf, &trace->lbr, sizeof(trace->lbr));
	put_u32(buf, trace->branch);
	put_u32(buf, trace->flags);
	put_u32(buf, trace->sites.len);
	for (size_t i = 0; i < trace->sites.len; i++) {
		const struct site *site = &trace->sites.at[i];
		u8 fields[] = { site->at, site->result, site->route,
				(site->is_refused ? SITE_REFUSED : 0) |
					(site->may_be_inlined ? SITE_MAY_BE_INLINED : 0) };

		put_u64(buf, site->addr);
		buf_add(buf, fields, sizeof(fields));
		put_string(buf, site->probe);
	}
	record_close(buf, start);
	add_basics(recorder);

	size = buf->len + end_size(trace);
	if (!commit(recorder, 0) && recorder->full < 0)
		die("--max-size is too small: this recording takes %zu bytes before its first hit",
		    size);
	if (recorder->full)
		die("can't write to %s: %s", recorder->path, strerror(recorder->full));
	unbegun = NULL;
}

bool recorder_hit(struct recorder *recorder, const struct hit *hit, const void *record)
{
	size_t before = recorder->buf.len, start;

	for (size_t i = 0; i < hit->head.nr_branches; i++) {
		add_place(recorder, hit->from[i]);
		add_place(recorder, hit->to[i]);
		add_run(recorder, hit->to[i], i ? hit->from[i - 1] : hit->at_site);
	}
	for (size_t i = 0; i < hit->head.nr_stack; i++) {
		add_place(recorder, hit->callers[i]);
		add_place(recorder, hit->calls[i]);
	}
	if (place_line(hit->at_site) && hit_result(hit).error)
		add_deciding_place(recorder, hit);
	start = record_open(&recorder->buf, RECORD_HIT);
	buf_add(&recorder->buf, record, hit->head.size);
	record_close(&recorder->buf, start);
	return commit(recorder, before);
}

bool recorder_flush(struct recorder *recorder)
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

static void clear_sets(struct recorder *recorder)
{
	table_clear(&recorder->symbols, NULL);
	table_clear(&recorder->blocks, NULL);
	table_clear(&recorder->paths, NULL);
}

void recorder_forget(struct recorder *recorder)
{
	size_t before = recorder->buf.len;

	clear_sets(recorder);
	index_symbols(recorder);
	record_close(&recorder->buf, record_open(&recorder->buf, RECORD_FORGET));
	add_basics(recorder);
	commit(recorder, before);
}

bool recorder_end(struct recorder *recorder)
{
	add_end(recorder);
	recorder_flush(recorder);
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
	return recorder->full <= 0 || recorder->full == EPIPE;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	clear_sets(recorder);
	table_clear(&recorder->images, NULL);
	free(recorder->thunks.at);
	free(recorder->cold_parts.at);
	buf_free(&recorder->buf);
	free(recorder);
}
