// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/buf.h"

static char *xvprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		abort();
	return text;
}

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

static void *checked(void *memory)
{
	if (!memory) {
		fputs("lbrcap-read: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xzalloc(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

void *xrealloc(void *memory, size_t size)
{
	return checked(realloc(memory, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return text ? checked(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t len)
{
	return checked(strndup(text, len));
}

char *xprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	return text;
}

void *vector_grow(void *at, size_t len, size_t *cap, size_t size)
{
	if (len == *cap) {
		*cap = len ? 2 * len : 4;
		at = xrealloc(at, *cap * size);
	}
	memset((char *)at + len * size, 0, size);
	return at;
}

void sort(void *at, size_t len, size_t size, int (*compare)(const void *, const void *))
{
	if (len > 1)
		qsort(at, len, size, compare);
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct buf content = { 0 };
	ssize_t got;

	if (fd < 0)
		return NULL;
	while ((got = read(fd, buf_room(&content, BUFSIZ), BUFSIZ)) > 0)
		content.len += got;
	close(fd);
	if (got < 0) {
		buf_free(&content);
		return NULL;
	}
	if (size)
		*size = content.len;
	return buf_string(&content);
}

long read_number(const char *path, long fallback)
{
	char *text = read_file(path, NULL), *end;
	long number;

	if (!text)
		return fallback;
	number = strtol(text, &end, 10);
	if (end == text)
		number = fallback;
	free(text);
	return number;
}

bool write_all(int fd, const void *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done >= 0) {
			data = (const char *)data + done;
			size -= done;
		} else if (errno == EAGAIN) {
			usleep(1000); /* someone who shares the file has made it non-blocking */
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

void ignore_write_signals(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

u64 clock_ns(int clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
