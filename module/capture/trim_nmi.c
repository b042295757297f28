// SPDX-License-Identifier: GPL-2.0
/* The end of an earlier NMI may be the oldest part of a history. This reads no more entries. */
#include "capture/nmi.h"
#include "capture/trim.h"

static void cut_to(struct history *history, unsigned int nr)
{
	history->nr = nr;
	history->flags = LBRCAP_HIT_CUT;
}

/* In AMD's safe return, an NMI may go back to another address than its handlers were shown. */
static void cut_at_caller(struct history *history)
{
	unsigned int nr;

	for (nr = 0; nr < history->nr; nr++)
		if (nmi_passes(history->branches[nr].from))
			cut_to(history, nr);
}

/* The last branches that a narrow filter lets through may all be in a helper. */
static void cut_at_helper(struct history *history)
{
	while (history->nr && nmi_calls(history->branches[history->nr - 1].from))
		cut_to(history, history->nr - 1);
}

void trim_nmi(struct history *history, bool is_narrow)
{
	if (is_narrow)
		cut_at_helper(history);
	else
		cut_at_caller(history);
}
