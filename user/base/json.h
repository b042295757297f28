/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes JSON Lines into a buffer. Each call adds a member named @key, or with NULL an element of
 * an array. The buffer's last byte shows whether a comma is due, so there is no other state.
 */
#ifndef LBRCAP_BASE_JSON_H
#define LBRCAP_BASE_JSON_H

#include "base/buf.h"

/* A line is an object that begins with its "type". */
void json_begin_line(struct buf *buf, const char *type);
void json_end_line(struct buf *buf);
/* @bracket is '{' or '['. Close it with buf_char(). */
void json_open(struct buf *buf, const char *key, char bracket);

/* Takes any bytes: invalid UTF-8 becomes U+FFFD. NULL adds nothing. */
void json_string(struct buf *buf, const char *key, const char *value);
void json_unsigned(struct buf *buf, const char *key, u64 value);
void json_bool(struct buf *buf, const char *key, bool value);
/* A string such as "0x1c", since most JSON readers can't hold 64 bits in a number. */
void json_hex(struct buf *buf, const char *key, u64 value);
/* Adds the key alone, for a value that the caller prints into the result, which is @buf. */
struct buf *json_key(struct buf *buf, const char *key);
/* Adds the members that were written into another buffer. */
void json_splice(struct buf *buf, const char *members);

#endif
