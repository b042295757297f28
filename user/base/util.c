// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/util.h"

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

void *xmemdup(const void *data, size_t size)
{
	return memcpy(xzalloc(size), data, size);
}

char *xstrdup(const char *text)
{
	return text ? checked(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t len)
{
	return checked(strndup(text, len));
}

char *xvprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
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

void free_variable(void *variable)
{
	void *memory;

	memcpy(&memory, variable, sizeof(memory));
	free(memory);
}

int by_key(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

size_t count_below(const void *at, size_t len, size_t size, u64 key)
{
	size_t low = 0, high = len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_key((const char *)at + middle * size, &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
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

bool path_ends_with(const char *path, const char *file)
{
	return path && ends_with(path, file) &&
	       (strlen(path) == strlen(file) || path[strlen(path) - strlen(file) - 1] == '/');
}

bool consists_of(const char *text, const char *set)
{
	return *text && !text[strspn(text, set)];
}

bool parse_number(const char *text, u64 *number)
{
	bool is_hex = strncasecmp(text, "0x", 2) == 0;

	errno = 0;
	*number = strtoull(text, NULL, is_hex ? 16 : 10);
	return !errno &&
	       (is_hex ? consists_of(text + 2, DIGITS "abcdefABCDEF") : consists_of(text, DIGITS));
}
