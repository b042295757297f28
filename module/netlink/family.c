// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family's requests. <uapi/linux/lbrcap.h> describes the protocol. */
#include <linux/slab.h>

#include "base/work.h"
#include "compat/genetlink.h"
#include "netlink/await.h"
#include "netlink/client.h"
#include "netlink/family.h"
#include "probe/keeper.h"
#include "route/choose.h"
#include "route/selftest.h"

static struct genl_family family;

/* One request on its way through. */
struct call {
	struct genl_info *info;
	struct sock *socket;
	struct attrs attrs;
	struct refusal why;
};

/* With room for the fixed attributes of any reply and @extra bytes, so that no nla_put() fails. */
static struct sk_buff *begin_reply(struct call *call, u8 command, size_t extra)
{
	struct sk_buff *skb = genlmsg_new(sizeof(call->why.text) + 128 + extra, GFP_KERNEL);

	if (skb)
		genlmsg_put_reply(skb, call->info, &family, 0, command);
	return skb;
}

static int send_reply(struct call *call, struct sk_buff *skb)
{
	nlmsg_end(skb, nlmsg_hdr(skb));
	if (genlmsg_reply(skb, call->info))
		return refuse(&call->why, FAILED, -ENOBUFS, "the socket has no room for the reply");
	return 0;
}

static void put_lbr(struct sk_buff *skb, u32 filter)
{
	nla_put(skb, LBRCAP_A_LBR, sizeof(lbr.about), &lbr.about);
	nla_put_u32(skb, LBRCAP_A_BRANCH, filter);
}

static int do_info(struct call *call)
{
	struct sk_buff *skb = begin_reply(call, LBRCAP_CMD_INFO, 0);

	if (!skb)
		return refuse_memory(&call->why);
	nla_put_string(skb, LBRCAP_A_RELEASE, LBRCAP_RELEASE);
	nla_put_u32(skb, LBRCAP_A_SESSIONS, clients_count());

	probes_lock();
	if (branch_filter)
		nla_put_u32(skb, LBRCAP_A_BRANCH, branch_filter);
	else
		nla_put_u32(skb, LBRCAP_A_FOREIGN_CPUS, lbr_count_cpus_recording());
	probes_unlock();
	return send_reply(call, skb);
}

static void put_host_ids(struct sk_buff *skb, const struct filter *filter)
{
	u32 ids[2 * LBRCAP_MAX_IDS];
	unsigned int i, nr = 0;

	for (i = 0; i < filter->processes.nr; i++)
		ids[nr++] = pid_nr(filter->processes.pids[i]);
	for (i = 0; i < filter->threads.nr; i++)
		ids[nr++] = pid_nr(filter->threads.pids[i]);
	nla_put(skb, LBRCAP_A_HOST_IDS, nr * sizeof(*ids), ids);
}

static int reply_to_start(struct call *call, const struct session *session)
{
	size_t size = session->nr_sites * sizeof(struct lbrcap_site_state);
	struct sk_buff *skb =
		begin_reply(call, LBRCAP_CMD_START, size + sizeof(u32[2 * LBRCAP_MAX_IDS]));
	u64 now = ktime_get_mono_fast_ns();
	struct lbrcap_site_state *states;
	unsigned int i;

	if (!skb)
		return refuse_memory(&call->why);
	if (session->branch) {
		put_lbr(skb, session->branch);
		nla_put_u32(skb, LBRCAP_A_SCOPE, session->hold.scope);
	}
	nla_put_u32(skb, LBRCAP_A_BUFFER, session->recorder.ring_size);
	nla_put_u32(skb, LBRCAP_A_MAXACTIVE, session->maxactive);
	nla_put(skb, LBRCAP_A_TIME, sizeof(now), &now);
	if (task_pid(current)->level)
		put_host_ids(skb, &session->config->filter);
	states = nla_data(nla_reserve(skb, LBRCAP_A_SITE_STATES, size));
	for (i = 0; i < session->nr_sites; i++)
		states[i] = session->sites[i].state;
	return send_reply(call, skb);
}

static int do_start(struct call *call)
{
	int err = probes_allowed(&call->why);
	struct client *client;

	if (err)
		return err;
	client = client_create(call->socket, &family, &call->attrs, &call->why);
	if (IS_ERR(client))
		return PTR_ERR(client);

	err = reply_to_start(call, client->session);
	if (err)
		client_destroy(client);
	else
		client_start(client);
	return err;
}

static int do_stop(struct call *call)
{
	return client_stop(call->socket, &call->why);
}

static int reply_to_selftest(struct call *call, enum lbrcap_route route, u32 filter)
{
	struct lbrcap_selftest *results = kcalloc(nr_cpu_ids, sizeof(*results), GFP_KERNEL);
	struct sk_buff *skb =
		begin_reply(call, LBRCAP_CMD_SELFTEST,
			    nr_cpu_ids * sizeof(*results) + sizeof(selftest_snapshot));
	int nr = refuse_memory(&call->why);

	if (results && skb)
		nr = route_test(route, attrs_u32(&call->attrs, LBRCAP_A_AT, 0), results,
				&call->why);
	if (nr >= 0) {
		put_lbr(skb, filter);
		nla_put(skb, LBRCAP_A_SELFTESTS, nr * sizeof(*results), results);
		nla_put(skb, LBRCAP_A_SNAPSHOT, sizeof(selftest_snapshot), &selftest_snapshot);
		nr = send_reply(call, skb);
	} else {
		nlmsg_free(skb);
	}
	kfree(results);
	return nr;
}

static int do_selftest(struct call *call)
{
	enum lbrcap_route route = attrs_u32(&call->attrs, LBRCAP_A_ROUTE, 0);
	struct refusal *why = &call->why;
	u32 filter = attrs_u32(&call->attrs, LBRCAP_A_BRANCH, BRANCH_DEFAULT);
	struct hold hold = {};
	int err;

	err = keeper_parse_filter(filter, &filter, why) ?: probes_allowed(why);
	if (err)
		return err;
	if (route == LBRCAP_ROUTE_AUTO || route == LBRCAP_ROUTE_STEP || !selftest_can_judge(filter))
		return refuse(why, MALFORMED, -EINVAL,
			      "the self-test needs a route to the LBR, and \"any\" or \"cond\"");

	err = attach_begin(why);
	if (err)
		return err;
	err = keeper_get(&hold, filter, why);
	if (!err) {
		err = reply_to_selftest(call, route, filter);
		keeper_put(&hold);
	}
	attach_end();
	return err;
}

static int do_await(struct call *call)
{
	struct sk_buff *skb = begin_reply(call, LBRCAP_CMD_AWAIT, 0);
	const char *name = nla_data(call->attrs.by_type[LBRCAP_A_MODULE]);
	int err = skb ? probes_allowed(&call->why) : refuse_memory(&call->why);

	if (!err)
		err = await_module(call->socket, &family, name, &call->why);
	if (!err)
		return send_reply(call, skb);
	nlmsg_free(skb);
	return err;
}

static int (*const commands[])(struct call *) = {
	[LBRCAP_CMD_INFO] = do_info,   [LBRCAP_CMD_START] = do_start,
	[LBRCAP_CMD_STOP] = do_stop,   [LBRCAP_CMD_SELFTEST] = do_selftest,
	[LBRCAP_CMD_AWAIT] = do_await,
};

static int family_run(struct call *call, u8 command)
{
	int err;

	/* Generic netlink takes no reference, so an unload may have begun and be waiting for us. */
	if (!try_module_get(THIS_MODULE))
		return refuse(&call->why, FAILED, -ENODEV, "lbrcap is being unloaded");
	if (command != LBRCAP_CMD_STOP)
		work_flush_teardowns(); /* so that users who have just left don't count */
	err = commands[command](call);
	module_put(THIS_MODULE);
	return err;
}

/* Not through extended ACKs, which RHEL 7 lacks and which have no place for a reason's number. */
static void send_refusal(struct call *call)
{
	struct sk_buff *skb = begin_reply(call, LBRCAP_MSG_REFUSED, 0);

	if (!skb)
		return;
	nla_put_u32(skb, LBRCAP_A_REASON, call->why.reason);
	nla_put_string(skb, LBRCAP_A_TEXT, call->why.text);
	if (call->why.site >= 0)
		nla_put_u32(skb, LBRCAP_A_INDEX, call->why.site);
	send_reply(call, skb);
}

static int family_handle(struct sk_buff *skb, struct genl_info *info)
{
	struct call call = { .info = info, .socket = NETLINK_CB(skb).sk, .why = REFUSAL_INIT };
	int err;

	/* GENL_ADMIN_PERM would ask only for CAP_NET_ADMIN. */
	if (!netlink_capable(skb, CAP_SYS_ADMIN))
		err = refuse(&call.why, PERMISSION, -EPERM, "lbrcap needs CAP_SYS_ADMIN");
	else
		err = attrs_parse_request(&call.attrs, info, &call.why);
	if (!err)
		err = family_run(&call, info->genlhdr->cmd);
	if (err)
		send_refusal(&call);
	/* Netlink takes -EINTR to mean that a dump has begun, and would send no NLMSG_ERROR. */
	return err == -EINTR ? -ECANCELED : err;
}

static const struct genl_ops ops[] = {
	{ .cmd = LBRCAP_CMD_INFO, .doit = family_handle },
	{ .cmd = LBRCAP_CMD_START, .doit = family_handle },
	{ .cmd = LBRCAP_CMD_STOP, .doit = family_handle },
	{ .cmd = LBRCAP_CMD_SELFTEST, .doit = family_handle },
	{ .cmd = LBRCAP_CMD_AWAIT, .doit = family_handle },
};

/* No multicast group: any user may join one, and hits carry kernel addresses. */
static struct genl_family family = {
	.name = LBRCAP_GENL_NAME,
	.version = LBRCAP_GENL_VERSION,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.netnsok = true,      /* for a privileged container */
	.parallel_ops = true, /* attaching waits for grace periods */
};

int __init netlink_init(void)
{
	genl_leave_attributes_to(&family, __LBRCAP_CMD_MAX);
	return genl_register_family(&family);
}

void netlink_exit(void)
{
	genl_unregister_family(&family);
}
