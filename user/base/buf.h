/* SPDX-License-Identifier: GPL-2.0 */
/* A growing byte buffer, with formatting that is several times as fast as printf(). */
#ifndef LBRCAP_BASE_BUF_H
#define LBRCAP_BASE_BUF_H

#include "base/util.h"

struct buf {
	char *data;
	size_t len, cap;
};

void buf_grow(struct buf *buf, size_t more);
void buf_free(struct buf *buf);

/* Where the next @size bytes will go. */
static inline char *buf_room(struct buf *buf, size_t size)
{
	if (buf->cap - buf->len <= size)
		buf_grow(buf, size);
	return buf->data + buf->len;
}

static inline void buf_add(struct buf *buf, const void *data, size_t size)
{
	memcpy(buf_room(buf, size), data, size);
	buf->len += size;
}

static inline void buf_str(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

static inline void buf_char(struct buf *buf, char c)
{
	buf_add(buf, &c, 1);
}

/* The content as a C string, which the buffer still owns. */
static inline char *buf_string(struct buf *buf)
{
	*buf_room(buf, 1) = '\0';
	return buf->data;
}

void buf_spaces(struct buf *buf, size_t count);
void buf_unsigned(struct buf *buf, u64 value);
void buf_signed(struct buf *buf, s64 value);
void buf_hex(struct buf *buf, u64 value); /* with "0x" */
PRINTF(2) void buf_printf(struct buf *buf, const char *format, ...);

/* Any bytes as a quoted JSON string. Invalid UTF-8 becomes U+FFFD. */
void buf_json(struct buf *buf, const char *text);
/* Any bytes as text that is safe on a terminal: controls and invalid UTF-8 become \xNN. */
void buf_plain(struct buf *buf, const char *text);
/* The same as a new string. NULL stays NULL. */
char *plain_copy(const char *text);

#endif
