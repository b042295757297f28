// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/lbr.h"
#include "arch/x86/lbr_read.h"

#define AMD_TO_VALID   BIT_ULL(63)
#define AMD_TO_ERRATUM BIT_ULL(61) /* erratum 1452: the entry is junk */
#define FROM_SIGN_BIT  60	   /* flags lie above it */
#define TO_SIGN_BIT    47	   /* cycles lie above it */

struct lbr_reader {
	u64 newest; /* the top of the stack or, with no such register, its source */
	unsigned int amd_slot, amd_age; /* of the next entry to read */
	u8 fields[LBRCAP_MAX_DEPTH];	/* of each entry, those that have been read */
	struct lbrcap_branch entries[LBRCAP_MAX_DEPTH];
};

static DEFINE_PER_CPU(struct lbr_reader, lbr_readers);

static u64 read_newest(void)
{
	return lbr_rdmsr(lbr.top ?: lbr.from);
}

struct lbr_reader *lbr_read_begin(void)
{
	struct lbr_reader *reader = this_cpu_ptr(&lbr_readers);

	reader->newest = read_newest();
	reader->amd_slot = reader->amd_age = 0;
	memset(reader->fields, 0, sizeof(reader->fields));
	return reader;
}

/* Before version 4, perf's NMI handler ends by turning the LBR on, whoever had stopped it. */
bool lbr_has_moved(const struct lbr_reader *reader)
{
	return lbr_is_on() || read_newest() != reader->newest;
}

/* Passes over the slots that are empty, junk, or from a path that the CPU only speculated on. */
static struct lbrcap_branch read_next_amd(struct lbr_reader *reader)
{
	while (reader->amd_slot < lbr.about.depth) {
		u32 msr = lbr.from + 2 * reader->amd_slot++; /* FROM and TO alternate */
		u64 from, to = lbr_rdmsr(msr + 1);

		if ((to & (AMD_TO_VALID | AMD_TO_ERRATUM)) != AMD_TO_VALID)
			continue;
		from = lbr_rdmsr(msr);
		return (struct lbrcap_branch){ .from = sign_extend64(from, lbr.sign_bit),
					       .to = sign_extend64(to, lbr.sign_bit),
					       .flags = from >> 32 };
	}
	return (struct lbrcap_branch){};
}

/* Not inlined: every call of lbr_entry() would save the registers that this needs. */
static noinline const struct lbrcap_branch *entry_of_amd(struct lbr_reader *reader,
							 unsigned int age)
{
	while (reader->amd_age <= age)
		reader->entries[reader->amd_age++] = read_next_amd(reader);
	return &reader->entries[age];
}

const struct lbrcap_branch *lbr_entry(struct lbr_reader *reader, unsigned int age,
				      unsigned int fields)
{
	u32 slot = lbr.top ? (reader->newest - age) & (lbr.about.depth - 1) : age;
	struct lbrcap_branch *entry = &reader->entries[age];
	u64 raw;

	if (lbr.about.kind == LBRCAP_LBR_AMD_V2)
		return entry_of_amd(reader, age);
	fields &= ~reader->fields[age];
	reader->fields[age] |= fields;
	if (fields & LBR_FROM) {
		entry->from = raw = lbr_rdmsr(lbr.from + slot);
		if (!lbr.info) {
			entry->from = sign_extend64(raw, FROM_SIGN_BIT);
			entry->flags = raw >> 32;
		}
	}
	if (fields & LBR_TO) {
		entry->to = raw = lbr_rdmsr(lbr.to + slot);
		if (lbr.has_cycles_in_to) {
			entry->to = sign_extend64(raw, TO_SIGN_BIT);
			entry->cycles = raw >> (TO_SIGN_BIT + 1);
		}
	}
	if (fields & LBR_INFO && lbr.info) {
		raw = lbr_rdmsr(lbr.info + slot);
		entry->cycles = raw;
		entry->flags = raw >> 32;
	}
	return entry;
}
