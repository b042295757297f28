// SPDX-License-Identifier: GPL-2.0
/* Stands in for the hardware and the kernel around the module's trimming, for test_trim.py. */
#include "trim_host.h"

#include "capture/nmi.h"
#include "capture/trim.h"

/* What an address is shows in its megabyte. */
#define AREA(addr)     (is_replay ? PROGRAM : (addr) >> 20 & 0xf)
#define START_OF(area) (0xffffffff81000000UL + ((unsigned long)(area) << 20))

enum {
	PROGRAM,
	OWN,
	MARK,
	HANDLER,
	HELPER,
	IRET,
	NMI,
	THUNK,
	NMI_HELPER
};

struct lbr_reader {
	const struct lbrcap_branch *entries;
	unsigned char fields[LBRCAP_MAX_DEPTH];
};

struct overhead overhead;
static bool is_replay; /* of a real snapshot, whose addresses mean no such thing */

const struct lbrcap_branch *lbr_entry(struct lbr_reader *reader, unsigned int age,
				      unsigned int fields)
{
	reader->fields[age] |= fields;
	return &reader->entries[age];
}

const struct lbrcap_branch *lbr_entries(struct lbr_reader *reader, unsigned int age,
					unsigned int nr)
{
	while (nr--)
		lbr_entry(reader, age + nr, LBR_ALL);
	return &reader->entries[age];
}

bool ladder_has(unsigned long addr)
{
	return false;
}

bool overhead_is_thunk(unsigned long addr)
{
	for (int i = 0; i < LBRCAP_MAX_THUNKS; i++)
		if (overhead.thunks[i] == addr)
			return true;
	return AREA(addr) == THUNK;
}

unsigned int overhead_role(const struct lbrcap_branch *branch, unsigned long trampoline)
{
	static const unsigned int roles[16] = {
		[OWN] = ROLE_INSIDE | ROLE_OWN,
		[MARK] = ROLE_INSIDE | ROLE_OWN | ROLE_MARK,
		[HANDLER] = ROLE_INSIDE | ROLE_OPENS | ROLE_CLOSES,
		[HELPER] = ROLE_INSIDE,
	};

	return roles[AREA(branch->from)];
}

bool nmi_passes(unsigned long addr)
{
	return AREA(addr) == NMI;
}

bool nmi_calls(unsigned long addr)
{
	return AREA(addr) == NMI_HELPER;
}

bool text_is_iret(unsigned long addr)
{
	return AREA(addr) == IRET;
}

bool text_jumps_to_return(unsigned long addr)
{
	return false;
}

unsigned long text_target(unsigned long addr)
{
	return 0;
}

/* @hit is the ip, the function's start and size, the last way out, a return's target, and the
 * thunks. */
unsigned int trim_array(const struct lbrcap_branch *entries, unsigned int depth, const u64 *hit,
			unsigned int bits, struct history *history)
{
	struct lbr_reader reader = { entries };
	const struct trim trim = {
		.reader = &reader,
		.depth = depth,
		.ip = hit[0],
		.returned_to = hit[4],
		.function = { hit[1], hit[2] },
		.last = { .to = hit[3] },
		.in_debug_exception = bits & 2,
		.stopped_by_debug = bits & 2,
		.is_partly_learned = bits & 32,
		.follows_nmi = bits & 4,
		.has_user = bits & 8,
	};
	unsigned int reads = 0;

	is_replay = bits & 16;
	overhead.own =
		(struct extent){ START_OF(OWN), is_replay ? 0 : START_OF(HANDLER) - START_OF(OWN) };
	for (int i = 0; i < LBRCAP_MAX_THUNKS; i++)
		overhead.thunks[i] = hit[5 + i];
	history->end = trim.ip;
	(bits & 1 ? trim_narrow : trim_any)(&trim, history);
	if (trim.follows_nmi)
		trim_nmi(history, bits & 1);
	for (unsigned int age = 0; age < depth; age++)
		reads += __builtin_popcount(reader.fields[age]);
	return reads;
}
