/* SPDX-License-Identifier: GPL-2.0 */
/* Where the data goes, and the formats that it can have. */
#ifndef LBRCAP_OUTPUT_OUTPUT_H
#define LBRCAP_OUTPUT_OUTPUT_H

#include "analysis/steps.h"
#include "cmd/options.h"

struct output {
	const struct options *options;
	struct trace *trace;
	struct places *places;

	struct buf buf;
	int fd;
	int error; /* of the first write that failed */
	bool has_colour;
	bool has_begun;
};

/*
 * Ends the program if the file can't be made. An exit before the first flush leaves no trace: an
 * old file keeps its content, and new files are removed, a recording too.
 */
void output_open(struct output *output, const struct options *options);
/* Returns false once the output has failed, as when its pipe is closed. */
bool output_flush(struct output *output);
/* Returns false, and says why, if data was lost to anything but a closed pipe. */
bool output_close(struct output *output);

enum colour {
	PLAIN,
	BOLD,
	FAINT,
	RED,
	CYAN,
};

void output_colour(struct output *output, enum colour colour);

void json_header(struct output *output);
void json_hit(struct output *output, const struct hit *hit);
void json_loss(struct output *output, const struct loss *loss);
void json_detach(struct output *output, const struct detach *detach);
void json_totals(struct output *output);
/* Adds "probe", "ip", "sym", "at" and so on, without braces. */
void json_site(struct output *output, const struct site *site);
/* Adds "from", "to" and their names, without braces. @to may be NULL. */
void json_ends(struct output *output, struct place *from, struct place *to);
void json_address(struct buf *buf, u64 addr);
void json_retval(struct buf *buf, s64 value);
void json_error(struct buf *buf, unsigned int error);

void text_hit(struct output *output, const struct hit *hit);
void text_loss(struct output *output, const struct loss *loss);
void text_detach(struct output *output, const struct detach *detach);
/* A table of branches. @notes, if there are any, replace the cycles and the mispredictions. */
void text_path(struct output *output, const struct path *path, const struct hit *hit,
	       char *const *notes);
/* Adds the source line of @place, if it has one, and the newline. */
void text_end_line(struct output *output, const struct place *place);
void text_value(struct buf *buf, s64 value);
/* Adds "EINVAL", or "errno 999". */
void text_error(struct buf *buf, unsigned int error);

void brstack_hit(struct output *output, const struct hit *hit);

#endif
