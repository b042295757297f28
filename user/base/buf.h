/* SPDX-License-Identifier: GPL-2.0 */
/* A growing byte buffer. Empty when zeroed; AUTO_FREE frees a local one. */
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

static inline void buf_spaces(struct buf *buf, size_t count)
{
	memset(buf_room(buf, count), ' ', count);
	buf->len += count;
}

/* The content as a C string, which the buffer still owns. */
static inline char *buf_string(struct buf *buf)
{
	*buf_room(buf, 1) = '\0';
	return buf->data;
}

/* printf() would take most of the time that a hit may cost in JSON. */
void buf_unsigned(struct buf *buf, u64 value);
void buf_hex(struct buf *buf, u64 value); /* with "0x" */
PRINTF(2) void buf_printf(struct buf *buf, const char *format, ...);

/* The length of the character at @text, or 0 if it is invalid UTF-8. */
int decode_utf8(const char *text, u32 *code);
bool is_control(u32 code);
/* Any bytes as text that is safe on a terminal: controls and invalid UTF-8 become \xNN. */
void buf_plain(struct buf *buf, const char *text);
/* The same as a new string. NULL stays NULL. */
char *plain_copy(const char *text);

/* Two digits for each byte. To be freed. */
char *hex_string(const u8 *bytes, size_t size);

#endif
