// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "output/params.h"

static bool is_cut(const char *string)
{
	return strlen(string) == LBRCAP_MAX_STRING - 1;
}

void text_string(struct buf *buf, const char *string)
{
	buf_char(buf, '"');
	buf_plain(buf, string);
	buf_str(buf, is_cut(string) ? "\"..." : "\"");
}

static u64 value_at(const struct hit *hit, size_t index)
{
	const struct param *param = &hit->site->params.at[index];

	return value_of(hit->args[index], param->size, param->form);
}

/* One that a double can hold, as most JSON readers need. Anything larger reads better in hex. */
static bool is_decimal(const struct param *param, u64 value)
{
	if (param->form == FORM_SIGNED)
		return (s64)value >= -JSON_MAX_INT && (s64)value <= JSON_MAX_INT;
	return param->form == FORM_UNSIGNED && value <= JSON_MAX_INT;
}

void text_params(struct buf *buf, const struct hit *hit)
{
	for (size_t i = 0; i < MIN(hit->site->params.len, hit->head.nr_args); i++) {
		const struct param *param = &hit->site->params.at[i];
		u64 value = value_at(hit, i);

		buf_printf(buf, "%s%s%s%s = ", i ? "        " : "  args  ", param->type,
			   ends_with(param->type, "*") ? "" : " ", param->name);
		if (hit->strings[i])
			text_string(buf, hit->strings[i]);
		else if (param->form == FORM_BOOL)
			buf_str(buf, value ? "true" : "false");
		else
			buf_printf(buf, is_decimal(param, value) ? "%lld" : "0x%llx", value);
		buf_char(buf, '\n');
	}
}

void json_params(struct buf *buf, const struct hit *hit)
{
	if (!hit->site->params.len || !hit->head.nr_args)
		return;
	json_open(buf, "typed_args", '[');
	for (size_t i = 0; i < MIN(hit->site->params.len, hit->head.nr_args); i++) {
		const struct param *param = &hit->site->params.at[i];
		u64 value = value_at(hit, i);

		json_open(buf, NULL, '{');
		json_string(buf, "name", param->name);
		json_string(buf, "type", param->type);
		if (hit->strings[i]) {
			json_string(buf, "value", hit->strings[i]);
			json_hex(buf, "address", value);
			if (is_cut(hit->strings[i]))
				json_bool(buf, "cut", true);
		} else if (param->form == FORM_BOOL) {
			json_bool(buf, "value", value);
		} else if (is_decimal(param, value)) {
			buf_printf(json_key(buf, "value"), "%lld", value);
		} else {
			json_hex(buf, "value", value);
		}
		buf_char(buf, '}');
	}
	buf_char(buf, ']');
}
