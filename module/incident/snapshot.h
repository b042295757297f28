/* SPDX-License-Identifier: GPL-2.0 */
/*
 * By the time that the kernel knows that it will warn or die, it has long overwritten the LBR. So a
 * history is put aside as each suspect event begins, and recalled if it turns out to be an
 * incident.
 */
#ifndef LBRCAP_INCIDENT_SNAPSHOT_H
#define LBRCAP_INCIDENT_SNAPSHOT_H

#include "capture/hit.h"

/* A task has one snapshot of each kind, since one event can pass several lookouts. */
enum snapshot_kind {
	SNAPSHOT_PRINTK_CALL,
	SNAPSHOT_WARN_CALL, /* the call with which some WARNs begin */
	SNAPSHOT_PANIC_CALL,
	SNAPSHOT_BAD_OPCODE, /* BUG, and the other WARNs */
	SNAPSHOT_PAGE_FAULT,
	SNAPSHOT_OTHER_TRAP,
	NR_SNAPSHOT_KINDS
};

/* Under the probe lock, while no tap uses the rest. */
int snapshots_init(void);
void snapshots_free(void);

/*
 * In a hit, for a tap that holds the keepers. Keeps the history up to the event at @ip: a trapping
 * instruction, or for a call its return address.
 */
void snapshot_take(struct hit *hit, enum snapshot_kind kind, unsigned long ip);
void snapshot_drop(enum snapshot_kind kind);

/*
 * With interrupts off. Takes away the task's snapshot, if its event was at most @reach before @ip;
 * or gives NULL. The result lasts until this CPU's next.
 */
const struct history *snapshot_recall(enum snapshot_kind kind, unsigned long ip,
				      unsigned long reach);
/* In the same way, a history that only says that it is missing. */
const struct history *snapshot_missing(unsigned long ip);

#endif
