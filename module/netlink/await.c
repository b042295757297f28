// SPDX-License-Identifier: GPL-2.0
#include <net/sock.h>

#include "compat/sched.h"
#include "netlink/await.h"

#define POLL_PERIOD (HZ / 50)

struct waiter {
	struct sock *socket; /* NULL while it is free */
	struct genl_family *family;
	char name[LBRCAP_MODULE_LEN];
	bool is_told;
	const struct module *held;
};

/* Covers the waiters. Before Linux 4.6 the notifier of a socket's release may not sleep. */
static DEFINE_SPINLOCK(lbrcap_waiters_lock);
static struct waiter waiters[LBRCAP_MAX_SESSIONS];

#define for_each_waiter(waiter) \
	for (waiter = waiters; waiter < waiters + ARRAY_SIZE(waiters); waiter++)

int await_module(struct sock *socket, struct genl_family *family, const char *name,
		 struct refusal *why)
{
	struct waiter *waiter, *free = NULL;

	spin_lock(&lbrcap_waiters_lock);
	for_each_waiter(waiter)
		free = waiter->socket ? free : waiter;
	if (free) {
		sock_hold(socket);
		__module_get(THIS_MODULE);
		*free = (struct waiter){ socket, family };
		snprintf(free->name, sizeof(free->name), "%s", name);
	}
	spin_unlock(&lbrcap_waiters_lock);
	return free ? 0 :
		      refuse(why, LIMIT, -EMFILE, "lbrcap already awaits its limit of %d modules",
			     LBRCAP_MAX_SESSIONS);
}

/* Returns whether the message is in the socket. */
static bool tell(const struct waiter *waiter)
{
	struct sk_buff *skb = genlmsg_new(nla_total_size(sizeof(u64)), GFP_ATOMIC);
	u64 now = ktime_get_mono_fast_ns();

	if (!skb)
		return false;
	genlmsg_put(skb, 0, 0, waiter->family, 0, LBRCAP_MSG_LOADING);
	nla_put(skb, LBRCAP_A_TIME, sizeof(now), &now);
	nlmsg_end(skb, nlmsg_hdr(skb));
	if (!sock_queue_rcv_skb(waiter->socket, skb))
		return true;
	kfree_skb(skb);
	return false;
}

static void tell_waiters(const struct module *mod)
{
	struct waiter *waiter;

	spin_lock(&lbrcap_waiters_lock);
	for_each_waiter(waiter) {
		if (waiter->socket && !waiter->is_told && strcmp(waiter->name, mod->name) == 0) {
			waiter->is_told = tell(waiter);
			waiter->held = waiter->is_told ? mod : NULL;
		}
	}
	spin_unlock(&lbrcap_waiters_lock);
}

static bool is_held(const struct module *mod, bool is_over)
{
	struct waiter *waiter;
	bool found = false;

	spin_lock(&lbrcap_waiters_lock);
	for_each_waiter(waiter) {
		if (waiter->held == mod && is_over)
			waiter->held = NULL;
		found |= waiter->held == mod;
	}
	spin_unlock(&lbrcap_waiters_lock);
	return found;
}

static int hold_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	unsigned long deadline = jiffies + (unsigned long)LBRCAP_MAX_HOLD * HZ;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;
	tell_waiters(mod);
	while (is_held(mod, time_after(jiffies, deadline) || fatal_signal_pending(current)))
		schedule_timeout_killable(POLL_PERIOD);
	return NOTIFY_DONE;
}

/* Last, when its tracepoints, jump labels and types are ready. */
static struct notifier_block module_notifier = { .notifier_call = hold_module,
						 .priority = INT_MIN };

void await_drop_closed(void)
{
	struct waiter *waiter;

	spin_lock(&lbrcap_waiters_lock);
	for_each_waiter(waiter) {
		if (waiter->socket && sock_flag(waiter->socket, SOCK_DEAD)) {
			sock_put(waiter->socket);
			*waiter = (struct waiter){};
			module_put(THIS_MODULE);
		}
	}
	spin_unlock(&lbrcap_waiters_lock);
}

int __init await_init(void)
{
	return register_module_notifier(&module_notifier);
}

void await_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
