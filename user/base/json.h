/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes JSON Lines into a buffer. Each call adds a member named @key, or with NULL an element of
 * an array. The buffer's last byte shows whether a comma is due, so there is no other state.
 */
#ifndef LBRCAP_BASE_JSON_H
#define LBRCAP_BASE_JSON_H

#include "base/buf.h"

#define JSON_MAX_INT ((1LL << 53) - 1) /* in a double, as most readers hold numbers */

/* Takes any bytes: invalid UTF-8 becomes U+FFFD. NULL adds nothing. */
void json_string(struct buf *buf, const char *key, const char *value);

/* Adds the key alone, and returns @buf for the value. Inlined, a key's length is a constant. */
ALWAYS_INLINE struct buf *json_key(struct buf *buf, const char *key)
{
	char *start = buf_room(buf, (key ? strlen(key) : 0) + sizeof(",\"\":")), *at = start;

	if (buf->len && at[-1] != '\n' && at[-1] != '{' && at[-1] != '[')
		*at++ = ',';
	if (key)
		at = mempcpy(mempcpy(mempcpy(at, "\"", 1), key, strlen(key)), "\":", 2);
	buf->len += at - start;
	return buf;
}

/* @bracket is '{' or '['. Close it with buf_char(). */
ALWAYS_INLINE void json_open(struct buf *buf, const char *key, char bracket)
{
	buf_char(json_key(buf, key), bracket);
}

/* A line is an object that begins with its "type". */
static inline void json_begin_line(struct buf *buf, const char *type)
{
	json_open(buf, NULL, '{');
	json_string(buf, "type", type);
}

static inline void json_end_line(struct buf *buf)
{
	buf_str(buf, "}\n");
}

ALWAYS_INLINE void json_unsigned(struct buf *buf, const char *key, u64 value)
{
	buf_unsigned(json_key(buf, key), value);
}

ALWAYS_INLINE void json_bool(struct buf *buf, const char *key, bool value)
{
	buf_str(json_key(buf, key), value ? "true" : "false");
}

/* A string such as "0x1c", since most JSON readers can't hold 64 bits in a number. */
ALWAYS_INLINE void json_hex(struct buf *buf, const char *key, u64 value)
{
	buf_char(json_key(buf, key), '"');
	buf_hex(buf, value);
	buf_char(buf, '"');
}

/* Adds the members that were written into another buffer. */
static inline void json_splice(struct buf *buf, const char *members)
{
	if (*members)
		buf_str(json_key(buf, NULL), members);
}

#endif
