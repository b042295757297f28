// SPDX-License-Identifier: GPL-2.0

#include <stdio.h>

#include "base/buf.h"

void buf_grow(struct buf *buf, size_t more)
{
	buf->cap = MAX(2 * buf->cap, buf->len + more + 32);
	buf->data = xrealloc(buf->data, buf->cap);
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	memset(buf, 0, sizeof(*buf));
}

static inline void add_digits(struct buf *buf, u64 value, unsigned int base, size_t len)
{
	char *end = buf_room(buf, len) + len;

	for (buf->len += len; len--; value /= base)
		*--end = "0123456789abcdef"[value % base];
}

void buf_unsigned(struct buf *buf, u64 value)
{
	size_t len = 1;

	for (u64 rest = value; rest >= 10; rest /= 10)
		len++;
	add_digits(buf, value, 10, len);
}

void buf_hex(struct buf *buf, u64 value)
{
	buf_str(buf, "0x");
	add_digits(buf, value, 16, (67 - __builtin_clzll(value | 1)) / 4);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	size_t len = 0;
	va_list args;

	do {
		char *room = buf_room(buf, len);

		va_start(args, format);
		len = vsnprintf(room, buf->cap - buf->len, format, args);
		va_end(args);
	} while (len >= buf->cap - buf->len);
	buf->len += len;
}

/* mbrtowc() would depend on the locale. */
int decode_utf8(const char *text, u32 *code)
{
	static const u32 lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	u8 lead = text[0];
	int len = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	*code &= 0x7fU >> len;
	for (int i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < lowest[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

/* C0 and C1 controls, line separators, and the marks that turn the writing direction around. */
bool is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

void buf_plain(struct buf *buf, const char *text)
{
	while (*text) {
		u32 code;
		int len = decode_utf8(text, &code);

		if (!len || is_control(code)) {
			buf_printf(buf, "\\x%02x", (u8)*text++);
		} else {
			buf_add(buf, text, len);
			text += len;
		}
	}
}

char *plain_copy(const char *text)
{
	struct buf copy = { 0 };

	if (!text)
		return NULL;
	buf_plain(&copy, text);
	return buf_string(&copy);
}

char *hex_string(const u8 *bytes, size_t size)
{
	struct buf hex = { 0 };

	for (size_t i = 0; i < size; i++)
		buf_printf(&hex, "%02x", bytes[i]);
	return buf_string(&hex);
}
