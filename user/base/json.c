// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#define REPLACEMENT_CHARACTER 0xfffd

struct buf *json_key(struct buf *buf, const char *key)
{
	int last = buf->len ? buf->data[buf->len - 1] : '\n';

	if (last != '\n' && last != '{' && last != '[')
		buf_char(buf, ',');
	if (key) {
		buf_char(buf, '"');
		buf_str(buf, key);
		buf_str(buf, "\":");
	}
	return buf;
}

void json_open(struct buf *buf, const char *key, char bracket)
{
	buf_char(json_key(buf, key), bracket);
}

void json_begin_line(struct buf *buf, const char *type)
{
	json_open(buf, NULL, '{');
	json_string(buf, "type", type);
}

void json_end_line(struct buf *buf)
{
	buf_str(buf, "}\n");
}

void json_string(struct buf *buf, const char *key, const char *value)
{
	if (!value)
		return;
	buf_char(json_key(buf, key), '"');
	while (*value) {
		u32 code;
		int len = decode_utf8(value, &code);

		if (*value == '"' || *value == '\\')
			buf_char(buf, '\\');
		if (!len || is_control(code))
			buf_printf(buf, "\\u%04x", len ? code : REPLACEMENT_CHARACTER);
		else
			buf_add(buf, value, len);
		value += MAX(len, 1);
	}
	buf_char(buf, '"');
}

void json_unsigned(struct buf *buf, const char *key, u64 value)
{
	buf_unsigned(json_key(buf, key), value);
}

void json_bool(struct buf *buf, const char *key, bool value)
{
	buf_str(json_key(buf, key), value ? "true" : "false");
}

void json_hex(struct buf *buf, const char *key, u64 value)
{
	buf_char(json_key(buf, key), '"');
	buf_hex(buf, value);
	buf_char(buf, '"');
}

void json_splice(struct buf *buf, const char *members)
{
	if (*members)
		buf_str(json_key(buf, NULL), members);
}
