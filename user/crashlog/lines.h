/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the lines of reports in any text, however it was prefixed, coloured, wrapped or saved. */
#ifndef LBRCAP_CRASHLOG_LINES_H
#define LBRCAP_CRASHLOG_LINES_H

#include "crashlog/report.h"

/* It starts with the first two, and zeros. The caller frees the buffers. */
struct log_lines {
	void (*take)(void *context, const struct report_line *line);
	void *context;

	struct buf line;
	struct buf broken; /* the end of a line that the next may complete */
	enum {
		PLAIN_TEXT,
		AFTER_ESCAPE,
		IN_SEQUENCE
	} state;
};

/* Takes the text in any pieces. Its last line needs a newline too. */
void log_lines_add(struct log_lines *lines, const char *data, size_t size);

#endif
