// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "probe/probe.h"
#include "probe/switches.h"
#include "trigger/hook.h"

struct hook_batch {
	struct ftrace_ops ops;
	struct hook_table *table;
	unsigned int nr_enabled, nr_held;
	bool is_armed;
};

static struct hook_batch *batch_of(const struct hook *hook)
{
	return container_of(hook->ops, struct hook_batch, ops);
}

static struct hook_batch *batch_create(struct hook_table *table)
{
	struct hook_batch *batch = kzalloc(sizeof(*batch), GFP_KERNEL);

	if (!batch)
		return NULL;
	batch->table = table;
	batch->ops.func = table->func;
	/* ftrace's guards against recursion and a sleeping RCU cost entries; we have our own. */
	batch->ops.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_UNGUARDED | FTRACE_OPS_NEEDS_FTRACE;
	return batch;
}

static void batch_close(struct hook_batch *batch)
{
	if (batch->table->filling == batch)
		batch->table->filling = NULL;
}

static void batch_free_if_unused(struct hook_batch *batch)
{
	if (batch->nr_held)
		return;
	batch_close(batch);
	ftrace_empty_filter(&batch->ops);
	kfree(batch);
}

int hook_add(struct hook_table *table, struct hook *hook, unsigned long ip, struct refusal *why)
{
	struct hook_batch *batch = table->filling ?: batch_create(table);
	int err;

	if (!batch)
		return refuse_memory(why);
	table->filling = batch;
	err = ftrace_set_filter_ip(&batch->ops, ip, 0, 0);
	if (err) {
		batch_free_if_unused(batch);
		if (err == -ENOMEM)
			return refuse_memory(why);
		return refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace has no hook in this function");
	}
	batch->nr_held++;
	batch->nr_enabled++;
	hook->ip = ip;
	hook->ops = &batch->ops;
	hlist_add_head_rcu(&hook->node, hook_bucket(table, ip));
	return 0;
}

/* The filter holds this hook's address. With an empty one, the ops would trace every function. */
int hook_arm(struct hook *hook, struct refusal *why)
{
	struct hook_batch *batch = batch_of(hook);
	int err;

	if (batch->is_armed)
		return 0;
	batch_close(batch);
	err = register_ftrace_function(&batch->ops);
	batch->is_armed = !err;
	if (err == -EBUSY)
		return switches_refuse_ftrace(why);
	return err ? refuse(why, NO_ROUTE, -EOPNOTSUPP, "ftrace refused (error %d)", err) : 0;
}

bool hook_has_company(const struct probe *probe)
{
	return text_hook_is_shared(probe->site.insn);
}

void hook_disable(struct hook *hook)
{
	struct hook_batch *batch = batch_of(hook);

	hlist_del_rcu(&hook->node);
	batch->nr_enabled--;
	batch_close(batch); /* a new hook on this address would lose it to the release */
}

void hook_release(struct hook *hook)
{
	struct hook_batch *batch = batch_of(hook);

	if (batch->nr_enabled) {
		/* An address that this fails to remove finds no hook, until the batch is gone. */
		ftrace_set_filter_ip(&batch->ops, hook->ip, 1, 0);
	} else if (batch->is_armed) {
		unregister_ftrace_function(&batch->ops);
		ftrace_wait_for_callbacks();
		batch->is_armed = false;
	}
	batch->nr_held--;
	batch_free_if_unused(batch);
	probes_yield();
}
