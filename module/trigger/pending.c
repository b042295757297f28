// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "compat/sched.h"
#include "probe/probe.h"
#include "trigger/pending.h"

#define CALL_BITS 12
#define NR_CALLS  (1U << CALL_BITS)
#define MAX_TRIES 64 /* for a free call */

/* A task's innermost call is in one row of a table, which every switch of tasks has to search. */
#define ROW_SIZE 8
#define ROW_BITS 10

static struct {
	struct pending_call *rows[1 << ROW_BITS][ROW_SIZE];
	struct pending_call calls[NR_CALLS];
} * table;

static struct pending_call **row_of(const struct task_struct *task)
{
	return table->rows[hash_pointer(task, ROW_BITS)];
}

static struct pending_call **place_of(const struct task_struct *task)
{
	struct pending_call **row = row_of(task), *call;
	unsigned int i;

	for (i = 0; i < ROW_SIZE; i++) {
		call = READ_ONCE(row[i]);
		if (call && READ_ONCE(call->task) == task)
			return &row[i];
	}
	return NULL;
}

struct pending_call *pending_innermost(const struct task_struct *task)
{
	struct pending_call **place = place_of(task);

	return place ? *place : NULL;
}

static struct pending_call *take_call(struct pending_call *outer)
{
	unsigned int tries, at = outer ? outer - table->calls : hash_pointer(current, CALL_BITS);
	struct pending_call *call;

	for (tries = 0; tries < MAX_TRIES; tries++) {
		call = &table->calls[(at + tries) % NR_CALLS];
		if (!READ_ONCE(call->task) && !cmpxchg(&call->task, NULL, current)) {
			call->outer = outer;
			return call;
		}
	}
	return NULL;
}

struct pending_call *pending_push(void)
{
	struct pending_call **place = place_of(current), **row = row_of(current);
	struct pending_call *call = take_call(place ? *place : NULL);
	unsigned int i;

	if (!call)
		return NULL;
	if (place) {
		WRITE_ONCE(*place, call);
		return call;
	}
	for (i = 0; i < ROW_SIZE; i++)
		if (!cmpxchg(&row[i], NULL, call))
			return call;
	smp_store_release(&call->task, NULL);
	return NULL;
}

struct pending_call *pending_pop(struct pending_call *call)
{
	struct pending_call *outer = call->outer;

	WRITE_ONCE(*place_of(call->task), outer);
	smp_store_release(&call->task, NULL);
	return outer;
}

int pending_init(void)
{
	table = vzalloc(sizeof(*table));
	map_memory_everywhere();
	return table ? 0 : -ENOMEM;
}

void pending_free(void)
{
	vfree(table);
}

void pending_abandon(struct probe *probe)
{
	unsigned int i;

	for (i = 0; i < NR_CALLS; i++)
		if (READ_ONCE(table->calls[i].probe) == probe)
			cmpxchg(&table->calls[i].probe, probe, NULL);
}
