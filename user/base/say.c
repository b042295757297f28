// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/buf.h"
#include "base/io.h"
#include "base/say.h"

/* One write, so that a COMMAND's output can't split it; and plain text, whatever it quotes. */
void say(const char *format, ...)
{
	AUTO_FREE struct buf message = { 0 };
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	buf_str(&message, "lbrcap-read: ");
	for (char *rest = text; rest; buf_char(&message, '\n'))
		buf_plain(&message, strsep(&rest, "\n"));
	write_all(STDERR_FILENO, message.data, message.len);
}
