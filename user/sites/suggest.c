// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "sites/suggest.h"

#define MAX_SUGGESTIONS 5
#define MAX_NAME	128
#define TOO_FAR		(2 * MAX_NAME)

static size_t edit_distance(const char *a, const char *b, size_t b_len)
{
	size_t row[MAX_NAME + 1];

	for (size_t j = 0; j <= b_len; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_len; j++) {
			size_t replace = diagonal + (tolower((u8)*a) != tolower((u8)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b_len];
}

/* A name is near if it has a typo, or another prefix or suffix: sys_epoll_wait, do_epoll_wait. */
static size_t distance(const char *wanted, const char *name)
{
	size_t wanted_len = strlen(wanted), len = strlen(name), limit = 1 + wanted_len / 5, edits;
	const char *rest = strchr(wanted + strspn(wanted, "_"), '_');
	bool is_related =
		strstr(name, wanted) || (rest && strlen(rest) > 6 && ends_with(name, rest));

	if (len > MAX_NAME ||
	    (!is_related && (len > wanted_len + limit || wanted_len > len + limit)))
		return TOO_FAR;
	edits = edit_distance(wanted, name, len);
	return is_related || edits <= limit ? edits : TOO_FAR;
}

struct suggestion {
	const char *name;
	size_t distance;
};

static int by_distance(const void *a, const void *b)
{
	const struct suggestion *x = a, *y = b;

	return x->distance != y->distance ? COMPARE(x->distance, y->distance) :
					    strcmp(x->name, y->name);
}

void buf_similar_names(struct buf *buf, const struct symtab *symtab, const char *name)
{
	AUTO_FREE VECTOR(struct suggestion) all = { 0 };

	vector_for_each(symbol, &symtab->symbols) {
		const char *other = symbol_name(symtab, symbol);
		struct suggestion near = { other, distance(name, other) };

		if (near.distance != TOO_FAR && symbol->size && is_entry_name(other) &&
		    !strstr(other, "SyS_") && !starts_with(other, "__ia32_"))
			*vector_add(&all) = near;
	}
	vector_sort(&all, by_distance);
	for (size_t i = 0, shown = 0; i < all.len && shown < MAX_SUGGESTIONS; i++)
		if (!i || strcmp(all.at[i].name, all.at[i - 1].name) != 0)
			buf_printf(buf, "%s%s",
				   shown++ ? ", " : "\n  similar names: ", all.at[i].name);
}
