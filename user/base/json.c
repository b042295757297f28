// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#define REPLACEMENT_CHARACTER 0xfffd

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
