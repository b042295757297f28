// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "capture/cpu.h"
#include "compat/sched.h"
#include "netlink/request.h"

#define CODE_FLAGS (LBRCAP_SITE_RETURN | LBRCAP_SITE_INT | LBRCAP_SITE_LONG | LBRCAP_SITE_SYSCALL)

static int get_pid_of(u32 id, bool process, struct pid **pid, u64 *exec_id, struct refusal *why)
{
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	*pid = find_get_pid(id);
	task = pid_task(*pid, PIDTYPE_PID);
	if (!task)
		err = refuse(why, NO_TASK, -ESRCH, "there is no %s %u",
			     process ? "process" : "thread", id);
	else if (process && !thread_group_leader(task))
		err = refuse(why, NO_TASK, -ESRCH, "%u is a thread, and not a process", id);
	else if (exec_id)
		*exec_id = task_exec_id(task);
	rcu_read_unlock();
	return err;
}

static int take_pids(struct pid_set *set, const struct nlattr *attr, bool process,
		     struct refusal *why)
{
	int err = 0;

	for (; attr && !err && set->nr < nla_len(attr) / sizeof(u32); set->nr++)
		err = get_pid_of(((u32 *)nla_data(attr))[set->nr], process, &set->pids[set->nr],
				 NULL, why);
	return err;
}

static int take_errnos(struct session_config *config, const struct nlattr *attr,
		       struct refusal *why)
{
	bool errors_only = config->flags & LBRCAP_F_ERRORS;
	unsigned int i;
	u16 errno;

	if (!attr && errors_only)
		filter_add_errno(&config->filter, 0);
	for (i = 0; attr && i < nla_len(attr) / sizeof(errno); i++) {
		errno = ((u16 *)nla_data(attr))[i];
		if (!errno || errno > LBRCAP_MAX_ERRNO || !errors_only)
			return refuse(why, MALFORMED, -EINVAL, "can't filter by the error %u",
				      errno);
		filter_add_errno(&config->filter, errno);
	}
	return 0;
}

static int take_filter(struct session_config *config, const struct attrs *attrs,
		       struct refusal *why)
{
	struct nlattr *const *by_type = attrs->by_type;
	struct filter *filter = &config->filter;
	int err;

	filter->by_cpu = by_type[LBRCAP_A_CPUS];
	if (filter->by_cpu)
		nla_memcpy(filter->cpus, by_type[LBRCAP_A_CPUS], sizeof(filter->cpus));
	filter->by_comm = by_type[LBRCAP_A_COMM];
	if (filter->by_comm)
		nla_memcpy(filter->comm, by_type[LBRCAP_A_COMM], sizeof(filter->comm) - 1);

	err = take_errnos(config, by_type[LBRCAP_A_ERRNOS], why);
	if (!err)
		err = take_pids(&filter->processes, by_type[LBRCAP_A_PIDS], true, why);
	if (!err)
		err = take_pids(&filter->threads, by_type[LBRCAP_A_TIDS], false, why);
	if (!err && by_type[LBRCAP_A_ANCESTOR])
		err = get_pid_of(nla_get_u32(by_type[LBRCAP_A_ANCESTOR]), true, &filter->ancestor,
				 &filter->ancestor_exec_id, why);
	return err;
}

static bool site_is_consistent(const struct session_config *config, const struct site_config *site)
{
	u32 flags = site->spec.flags & ~LBRCAP_SITE_OPTIONAL;
	bool is_watch = flags == LBRCAP_SITE_WRITE || flags == LBRCAP_SITE_ACCESS;

	if (!(flags & LBRCAP_SITE_RETURN) && (config->flags & LBRCAP_F_ERRORS || config->slower))
		return false;
	if (!(flags & LBRCAP_SITE_RETURN) && !is_watch && where_uses(&site->where, LBRCAP_OP_VALUE))
		return false;
	if (is_watch != !!site->watch_size || (config->slower && site->route == LBRCAP_ROUTE_STEP))
		return false;
	if (*site->tracepoint)
		return !flags;
	if (flags == LBRCAP_SITE_WARN)
		return site->route == LBRCAP_ROUTE_AUTO;
	return is_watch ||
	       !(flags & ~CODE_FLAGS || (flags & LBRCAP_SITE_INT && flags & LBRCAP_SITE_LONG));
}

static int take_where(struct where *where, const struct attrs *attrs, struct refusal *why)
{
	const struct nlattr *ops = attrs->by_type[LBRCAP_A_WHERE],
			    *text = attrs->by_type[LBRCAP_A_WHERE_TEXT];
	int fault;

	if (!ops)
		return 0;
	where->ops = kmemdup(nla_data(ops), nla_len(ops), GFP_KERNEL);
	where->text = text ? kmemdup(nla_data(text), nla_len(text), GFP_KERNEL) : NULL;
	if (!where->ops || (text && !where->text))
		return refuse_memory(why);
	where->nr_ops = nla_len(ops) / sizeof(*where->ops);
	where->text_size = text ? nla_len(text) : 0;
	fault = where_find_fault(where);
	if (fault >= 0)
		return refuse(why, MALFORMED, -EINVAL, "operation %d of the condition is malformed",
			      fault);
	return 0;
}

static int take_site(const struct session_config *config, struct site_config *site,
		     const struct attrs *attrs, struct nlattr *attr, struct refusal *why)
{
	struct attrs own;
	int err = attrs_parse_site(&own, attr, why) ?: take_where(&site->where, &own, why);

	if (err)
		return err;
	nla_memcpy(&site->spec, own.by_type[LBRCAP_A_SITE], sizeof(site->spec));
	if (own.by_type[LBRCAP_A_TRACEPOINT])
		nla_memcpy(site->tracepoint, own.by_type[LBRCAP_A_TRACEPOINT],
			   sizeof(site->tracepoint));
	site->route = attrs_u32(&own, LBRCAP_A_ROUTE,
				attrs_u32(attrs, LBRCAP_A_ROUTE, LBRCAP_ROUTE_AUTO));
	site->strings = attrs_u32(&own, LBRCAP_A_STRINGS, 0);
	site->watch_size = attrs_u32(&own, LBRCAP_A_WATCH_SIZE, 0);
	if (!site_is_consistent(config, site))
		return refuse(why, MALFORMED, -EINVAL, "the site's flags %#x don't fit",
			      site->spec.flags);
	return 0;
}

static int take_sites(struct session_config *config, const struct attrs *attrs, struct refusal *why)
{
	struct nlattr *attr;
	int left, err;

	nla_for_each_attr(attr, attrs->first, attrs->size, left) {
		if (!attr_is_site(attr))
			continue;
		why->site = config->nr_sites;
		err = take_site(config, &config->sites[config->nr_sites++], attrs, attr, why);
		if (err)
			return err;
	}
	why->site = -1;
	return 0;
}

struct session_config *request_config(const struct attrs *attrs, struct refusal *why)
{
	struct session_config *config;
	int err;

	config = vzalloc(offsetof(struct session_config, sites[attrs->nr_sites]));
	if (!config)
		return ERR_PTR(refuse_memory(why));
	config->flags = attrs_u32(attrs, LBRCAP_A_FLAGS, 0);
	config->branch = attrs_u32(attrs, LBRCAP_A_BRANCH, BRANCH_DEFAULT);
	config->depth = attrs_u32(attrs, LBRCAP_A_DEPTH, U32_MAX);
	config->rate = attrs_u32(attrs, LBRCAP_A_RATE, LBRCAP_DEFAULT_RATE);
	config->buffer = attrs_u32(attrs, LBRCAP_A_BUFFER, 0);
	config->maxactive = attrs_u32(attrs, LBRCAP_A_MAXACTIVE, 0);
	config->max_steps = attrs_u32(attrs, LBRCAP_A_MAX_STEPS, LBRCAP_DEFAULT_STEPS);
	config->count = attrs_u64(attrs, LBRCAP_A_COUNT, 0);
	config->duration = attrs_u64(attrs, LBRCAP_A_DURATION, S64_MAX);
	config->slower = attrs_u64(attrs, LBRCAP_A_SLOWER, 0);

	err = take_sites(config, attrs, why) ?: take_filter(config, attrs, why);
	if (!err)
		return config;
	session_config_free(config);
	return ERR_PTR(err);
}
