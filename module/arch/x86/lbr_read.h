/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the entries of this CPU's frozen LBR. An MSR is slow, so each is read only if asked for. */
#ifndef LBRCAP_ARCH_X86_LBR_READ_H
#define LBRCAP_ARCH_X86_LBR_READ_H

#include <uapi/linux/lbrcap.h>

#define LBR_FROM 1
#define LBR_TO	 2
#define LBR_INFO 4 /* flags and cycles */
#define LBR_ENDS (LBR_FROM | LBR_TO)
#define LBR_ALL	 (LBR_ENDS | LBR_INFO)

struct lbr_reader;

/* With interrupts off. A CPU has one reader. */
struct lbr_reader *lbr_read_begin(void);

/* The entry of this @age, below the depth, with at least these @fields. An empty one is zeros. */
const struct lbrcap_branch *lbr_entry(struct lbr_reader *reader, unsigned int age,
				      unsigned int fields);

/* All of @nr entries in a row, at least one, which is cheaper than asking for each. */
const struct lbrcap_branch *lbr_entries(struct lbr_reader *reader, unsigned int age,
					unsigned int nr);

/* Whether the LBR has recorded anything since the reading began. */
bool lbr_has_moved(const struct lbr_reader *reader);

/* May sleep. The two functions after these work only between them. */
int lbr_save_begin(void);
void lbr_save_end(void);

/* Reads all of an LBR that is about to move. It may interrupt this CPU's reader. */
void lbr_save(void);
/* A reader of what was saved last on this CPU. */
struct lbr_reader *lbr_read_saved(void);

#endif
