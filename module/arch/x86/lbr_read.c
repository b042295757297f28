// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>

#include "arch/x86/lbr.h"
#include "arch/x86/lbr_read.h"
#include "arch/x86/lbr_xsave.h"

#define AMD_TO_VALID	  BIT_ULL(63)
#define AMD_TO_ERRATUM	  BIT_ULL(61)  /* erratum 1452: the entry is junk */
#define ARCH_CYCLES_VALID BIT(60 - 32) /* in an entry's flags */
#define FROM_SIGN_BIT	  60	       /* flags lie above it */
#define TO_SIGN_BIT	  47	       /* cycles lie above it */

struct lbr_reader {
	u64 newest; /* the top of the stack or, with no such register, its source */
	struct lbrcap_branch *entries; /* by age */
	unsigned int nr_whole;	       /* the entries below this age have been read */
	unsigned int amd_slot;	       /* the next to read */
	u8 fields[LBRCAP_MAX_DEPTH];   /* of each older entry, those that have been read */
	struct lbrcap_branch from_msrs[LBRCAP_MAX_DEPTH];
};

static DEFINE_PER_CPU(struct lbr_reader, lbr_readers);
static struct lbr_reader __percpu *saved_readers;

static u64 read_newest(void)
{
	return lbr_rdmsr(lbr.top ?: lbr.from);
}

/* The first entry after the LBR has been turned on has no count. */
static void clear_invalid_cycles(struct lbrcap_branch *entry, const struct lbrcap_branch *end)
{
	for (; entry < end; entry++)
		if (unlikely(!(entry->flags & ARCH_CYCLES_VALID)))
			entry->cycles = 0;
}

static void begin_with_msrs(struct lbr_reader *reader)
{
	reader->entries = reader->from_msrs;
	reader->newest = read_newest();
	reader->nr_whole = reader->amd_slot = 0;
	memset(reader->fields, 0, sizeof(reader->fields));
}

struct lbr_reader *lbr_read_begin(void)
{
	struct lbr_reader *reader = this_cpu_ptr(&lbr_readers);

	reader->entries = lbr_xsave();
	if (reader->entries) {
		reader->newest = reader->entries->from;
		reader->nr_whole = lbr.about.depth;
		clear_invalid_cycles(reader->entries, reader->entries + reader->nr_whole);
	} else {
		begin_with_msrs(reader);
	}
	return reader;
}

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
	while (reader->nr_whole <= age)
		reader->entries[reader->nr_whole++] = read_next_amd(reader);
	return &reader->entries[age];
}

static u32 slot_of(const struct lbr_reader *reader, unsigned int age)
{
	return lbr.top ? (reader->newest - age) & (lbr.about.depth - 1) : age;
}

/* An entry's last three fields have the layout of this MSR. */
static void set_info(struct lbrcap_branch *entry, u64 info)
{
	*(u64 *)((void *)entry + offsetof(struct lbrcap_branch, cycles)) = info;
}

static void set_flagged_from(struct lbrcap_branch *entry, u64 raw)
{
	entry->from = sign_extend64(raw, FROM_SIGN_BIT);
	entry->flags = raw >> 32;
}

const struct lbrcap_branch *lbr_entry(struct lbr_reader *reader, unsigned int age,
				      unsigned int fields)
{
	u32 slot = slot_of(reader, age);
	struct lbrcap_branch *entry = &reader->entries[age];
	u64 raw;

	if (age < reader->nr_whole)
		return entry;
	if (lbr.about.kind == LBRCAP_LBR_AMD_V2)
		return entry_of_amd(reader, age);
	fields &= ~reader->fields[age];
	reader->fields[age] |= fields;
	if (fields & LBR_FROM) {
		entry->from = raw = lbr_rdmsr(lbr.from + slot);
		if (!lbr.info)
			set_flagged_from(entry, raw);
	}
	if (fields & LBR_TO) {
		entry->to = raw = lbr_rdmsr(lbr.to + slot);
		if (lbr.has_cycles_in_to) {
			entry->to = sign_extend64(raw, TO_SIGN_BIT);
			entry->cycles = raw >> (TO_SIGN_BIT + 1);
		}
	}
	if (fields & LBR_INFO && lbr.info) {
		set_info(entry, lbr_rdmsr(lbr.info + slot));
		if (lbr.about.kind == LBRCAP_LBR_INTEL_ARCH)
			clear_invalid_cycles(entry, entry + 1);
	}
	return entry;
}

/* This is most of a hit's time, so the usual formats have loops with no choices in them. */
static void read_run(struct lbr_reader *reader, unsigned int age, unsigned int nr)
{
	const u32 from = lbr.from, to = lbr.to, info = lbr.info, mask = lbr.about.depth - 1;
	struct lbrcap_branch *entry = &reader->entries[age], *end = entry + nr;
	u32 slot = slot_of(reader, age);

	for (; info && entry < end; entry++, slot = (slot - 1) & mask) {
		entry->from = lbr_rdmsr(from + slot);
		entry->to = lbr_rdmsr(to + slot);
		set_info(entry, lbr_rdmsr(info + slot));
	}
	for (; entry < end; entry++, slot = (slot - 1) & mask) {
		set_flagged_from(entry, lbr_rdmsr(from + slot));
		entry->to = lbr_rdmsr(to + slot);
	}
}

const struct lbrcap_branch *lbr_entries(struct lbr_reader *reader, unsigned int age,
					unsigned int nr)
{
	unsigned int next = max(age, reader->nr_whole), end = age + nr;

	if (lbr.about.kind == LBRCAP_LBR_AMD_V2)
		return entry_of_amd(reader, end - 1) - (nr - 1);
	while (next < end && (reader->fields[next] || !lbr.top || lbr.has_cycles_in_to))
		lbr_entry(reader, next++, LBR_ALL);
	if (next < end)
		read_run(reader, next, end - next);
	return &reader->entries[age];
}

int lbr_save_begin(void)
{
	saved_readers = alloc_percpu(struct lbr_reader);
	return saved_readers ? 0 : -ENOMEM;
}

void lbr_save_end(void)
{
	free_percpu(saved_readers);
}

void lbr_save(void)
{
	struct lbr_reader *reader = lbr_read_saved();

	begin_with_msrs(reader);
	lbr_entries(reader, 0, lbr.about.depth);
	reader->nr_whole = lbr.about.depth;
}

struct lbr_reader *lbr_read_saved(void)
{
	return this_cpu_ptr(saved_readers);
}
