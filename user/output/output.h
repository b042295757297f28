/* SPDX-License-Identifier: GPL-2.0 */
/* Where the data goes. A format adds to the buffer, and whoever drives it flushes that. */
#ifndef LBRCAP_OUTPUT_OUTPUT_H
#define LBRCAP_OUTPUT_OUTPUT_H

#include "model/event.h"
#include "output/tally.h"
#include "symbols/location.h"

/* The state of every format. */
struct output {
	const struct trace *trace;
	struct locations *locs;
	const struct summary *summary;
	bool shows_insns, shows_tree, is_verbose, shows_wall_clock;
	struct tally failures, repeats;
	struct table json_names, listings; /* caches */

	const char *path; /* NULL for stdout */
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
void output_open(struct output *output, const char *path);
/* Returns false once the output has failed, as when its pipe is closed. */
bool output_flush(struct output *output);
/* Returns false, and says why, if data was lost to anything but a closed pipe. */
bool output_close(struct output *output);
/* Empties the caches. */
void output_forget(struct output *output);
/* Removes what was added since the buffer had @length, and returns it. To be freed. */
char *output_take_back(struct output *output, size_t length);

enum colour {
	PLAIN,
	BOLD,
	FAINT,
	RED,
	CYAN,
};

void output_colour(struct output *output, enum colour colour);
/* As buf_printf(), in one colour. */
#define output_printf(output, colour, ...)                                       \
	(output_colour(output, colour), buf_printf(&(output)->buf, __VA_ARGS__), \
	 output_colour(output, PLAIN))

/* The formats, each in a file of its name. Their sink is a struct output. */
extern const struct sink_ops text_ops, json_ops, brstack_ops;
extern const struct sink_ops summary_text_ops, summary_json_ops, dot_ops;
/* With --why. */
extern const struct sink_ops why_text_ops, why_json_ops, why_summary_text_ops, why_summary_json_ops;

#endif
