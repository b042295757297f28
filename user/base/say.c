// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/io.h"
#include "base/say.h"

/* One write, so that a COMMAND's output can't split it; and plain text, whatever it quotes. */
static void vsay(const char *format, va_list args)
{
	char *text = xvprintf(format, args), *rest = text;
	struct buf message = { 0 };

	buf_str(&message, "lbrcap-read: ");
	while (rest) {
		buf_plain(&message, strsep(&rest, "\n"));
		buf_char(&message, '\n');
	}
	write_all(STDERR_FILENO, message.data, message.len);
	buf_free(&message);
	free(text);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsay(format, args);
	va_end(args);
	fputs("  see 'lbrcap-read --help'\n", stderr);
	exit(EXIT_USAGE);
}
