// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "compat/sched.h"
#include "netlink/merge.h"
#include "netlink/sender.h"
#include "probe/probe.h"

#define POLL_PERIOD (HZ / 50)

struct sender {
	struct session *session;
	struct sock *socket;
	struct genl_family *family;
	struct task_struct *thread;
	struct merge *merge;
	u64 deadline;
	bool has_started, has_detached, has_outlived_tasks;
};

static bool has_sites_left(const struct session *session)
{
	const struct session_site *site;

	for_each_site(site, session)
		if (!site->state.reason && !READ_ONCE(site->rec.tap.ended))
			return true;
	return false;
}

/* Called between messages and in every wait, so that a socket which nobody reads can't delay it. */
static void detach_if_over(struct sender *sender)
{
	struct session *session = sender->session;

	if (sender->has_detached)
		return;
	sender->has_outlived_tasks = session->config->flags & LBRCAP_F_END_WITH_TASKS &&
				     filter_has_outlived_tasks(&session->config->filter);
	sender->has_detached =
		kthread_should_stop() || READ_ONCE(session->stopping) ||
		sender->has_outlived_tasks || recorder_has_its_count(&session->recorder) ||
		ktime_get_mono_fast_ns() >= sender->deadline || !has_sites_left(session);
	if (sender->has_detached)
		session_detach(session);
}

/* Returns false if the socket has gone instead. */
static bool sender_nap(struct sender *sender, long timeout)
{
	detach_if_over(sender);
	set_current_state(TASK_INTERRUPTIBLE);
	if (!kthread_should_stop())
		schedule_timeout(timeout);
	__set_current_state(TASK_RUNNING);
	return !kthread_should_stop();
}

/* Waits for memory, since no hit may go uncounted. NULL if the socket has gone. */
static struct sk_buff *begin_message(struct sender *sender, u8 command, size_t size)
{
	struct sk_buff *skb;

	while (!(skb = genlmsg_new(size, GFP_KERNEL | __GFP_NOWARN)))
		if (!sender_nap(sender, POLL_PERIOD))
			return NULL;
	genlmsg_put(skb, 0, 0, sender->family, 0, command);
	return skb;
}

/*
 * Queues the message on the socket itself, waiting while that is full. genlmsg_unicast() would
 * look up a port number, which any user can bind in the moment after the reader has closed it,
 * and would drop the message and raise an error on a full socket.
 *
 * Returns false, and leaves @skb to the caller, if the socket has gone or has rejected it.
 */
static bool queue_message(struct sender *sender, struct sk_buff *skb)
{
	long patience = 0;
	int err;

	nlmsg_end(skb, nlmsg_hdr(skb));
	do {
		err = sock_queue_rcv_skb(sender->socket, skb);
		patience = min_t(long, patience + 1, POLL_PERIOD);
	} while ((err == -ENOMEM || err == -ENOBUFS) && sender_nap(sender, patience));
	return !err;
}

static void send_message(struct sender *sender, struct sk_buff *skb)
{
	if (!queue_message(sender, skb))
		kfree_skb(skb);
}

static void send_chunk(struct sender *sender, u32 id, const struct path_chunk *chunk)
{
	struct sk_buff *skb = begin_message(
		sender, LBRCAP_MSG_PATH, nla_total_size(sizeof(id)) + nla_total_size(chunk->used));

	if (!skb)
		return;
	nla_put_u32(skb, LBRCAP_A_INDEX, id);
	nla_put(skb, LBRCAP_A_STEPS, chunk->used, chunk->data);
	send_message(sender, skb);
}

/* Those of all the hits that are in a ring, or have been. */
static void send_paths(struct sender *sender)
{
	struct path_pool *pool = &sender->session->recorder.paths;
	struct llist_node *kept = path_pool_take(pool);
	struct path_chunk *chunk;
	u32 id;

	while (kept) {
		chunk = llist_entry(kept, struct path_chunk, kept);
		kept = kept->next;
		for (id = chunk->id; chunk; chunk = path_chunk_give_back(pool, chunk))
			send_chunk(sender, id, chunk);
		cond_resched();
	}
}

static void send_hits(struct sender *sender, u64 until)
{
	struct sk_buff *skb;

	while (!kthread_should_stop() && merge_has_more(sender->merge, until) &&
	       (skb = begin_message(sender, LBRCAP_MSG_HITS, merge_plan(sender->merge)))) {
		merge_fill(sender->merge, skb, until);
		send_paths(sender);
		if (!queue_message(sender, skb)) {
			merge_take_back(sender->merge, skb);
			kfree_skb(skb);
		}
		detach_if_over(sender);
		cond_resched();
	}
}

static void send_detached(struct sender *sender, struct session_site *site)
{
	struct sk_buff *skb = begin_message(sender, LBRCAP_MSG_DETACHED, NLMSG_DEFAULT_SIZE);
	u64 time = merge_stamp(sender->merge, site->rec.tap.ended_at);

	site->state.reason = site->rec.tap.ended;
	if (!skb)
		return;
	nla_put_u32(skb, LBRCAP_A_INDEX, site->rec.index);
	nla_put_u32(skb, LBRCAP_A_REASON, site->rec.tap.ended);
	nla_put_string(skb, LBRCAP_A_TEXT, tap_end_text(site->rec.tap.ended));
	nla_put(skb, LBRCAP_A_TIME, sizeof(time), &time);
	send_message(sender, skb);
}

static void widen_if_needed(struct sender *sender)
{
	enum lbrcap_reason reason = session_widen(sender->session);
	struct sk_buff *skb;

	if (!reason)
		return;
	skb = begin_message(sender, LBRCAP_MSG_WIDENED, NLMSG_DEFAULT_SIZE);
	if (!skb)
		return;
	nla_put_u32(skb, LBRCAP_A_REASON, reason);
	nla_put_u32(skb, LBRCAP_A_SCOPE, sender->session->hold.scope);
	send_message(sender, skb);
}

/* Of the sites whose end hasn't been sent, the one that ended first, if that was by @until. */
static struct session_site *first_ended(struct session *session, u64 until)
{
	struct session_site *site, *first = NULL;

	for_each_site(site, session) {
		if (!site->state.reason && smp_load_acquire(&site->rec.tap.ended) &&
		    site->rec.tap.ended_at <= until) {
			first = site;
			until = site->rec.tap.ended_at;
		}
	}
	return first;
}

/* Sends all that has happened so far, in order. */
static void send_round(struct sender *sender)
{
	u64 horizon = merge_begin_round(sender->merge);
	struct session_site *site;

	if (sender->has_detached)
		horizon = U64_MAX;
	while ((site = first_ended(sender->session, horizon))) {
		send_hits(sender, site->rec.tap.ended_at);
		send_detached(sender, site);
	}
	send_hits(sender, horizon);
}

static void send_end(struct sender *sender)
{
	struct session *session = sender->session;
	struct lbrcap_site_totals site;
	struct lbrcap_step_totals stepped;
	struct lbrcap_totals totals;
	u64 bad_pointers = session_bad_pointers(session);
	size_t size = session->nr_sites * sizeof(site);
	struct sk_buff *skb;
	void *sites;
	unsigned int i;

	skb = begin_message(sender, LBRCAP_MSG_END,
			    nla_total_size(sizeof(totals)) + nla_total_size(sizeof(stepped)) +
				    nla_total_size(sizeof(bad_pointers)) +
				    nla_total_size(sizeof(u32)) + nla_total_size(size));
	if (!skb)
		return;
	session_totals(session, &totals);
	nla_put(skb, LBRCAP_A_TOTALS, sizeof(totals), &totals);
	session_step_totals(session, &stepped);
	if (session->recorder.order.pool)
		nla_put(skb, LBRCAP_A_STEP_TOTALS, sizeof(stepped), &stepped);
	if (bad_pointers)
		nla_put(skb, LBRCAP_A_BAD_POINTERS, sizeof(bad_pointers), &bad_pointers);
	if (sender->has_outlived_tasks)
		nla_put_u32(skb, LBRCAP_A_REASON, LBRCAP_REASON_NO_TASK);
	sites = nla_data(nla_reserve(skb, LBRCAP_A_SITE_TOTALS, size));
	for (i = 0; i < session->nr_sites; i++) {
		session_site_totals(session, i, &site);
		memcpy(sites + i * sizeof(site), &site, sizeof(site));
	}
	send_message(sender, skb);
}

static void wait_for_work(struct session *session)
{
	set_current_state(TASK_INTERRUPTIBLE);
	if (!READ_ONCE(session->recorder.woken) && !READ_ONCE(session->stopping) &&
	    !kthread_should_stop())
		schedule_timeout(POLL_PERIOD);
	__set_current_state(TASK_RUNNING);
	WRITE_ONCE(session->recorder.woken, false);
}

/* A thread that has yet to be woken would count as hung during a long attach. */
static bool wait_for_start(const struct sender *sender)
{
	bool has_started;

	for (;;) {
		set_current_state(TASK_INTERRUPTIBLE);
		has_started = smp_load_acquire(&sender->has_started);
		if (has_started || kthread_should_stop())
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	return has_started;
}

static int sender_thread(void *data)
{
	struct sender *sender = data;

	if (!wait_for_start(sender))
		return 0;
	sender->deadline = ktime_get_mono_fast_ns() + sender->session->config->duration;
	while (!sender->has_detached) {
		widen_if_needed(sender);
		send_round(sender);
		wait_for_work(sender->session);
		detach_if_over(sender);
	}
	send_round(sender);
	if (!kthread_should_stop())
		send_end(sender);
	while (sender_nap(sender, MAX_SCHEDULE_TIMEOUT))
		;
	return 0;
}

struct sender *sender_create(struct sock *socket, struct genl_family *family)
{
	struct sender *sender = kzalloc(sizeof(*sender), GFP_KERNEL);

	if (!sender)
		return NULL;
	sender->socket = socket;
	sender->family = family;
	sender->thread = kthread_run(sender_thread, sender, "lbrcap/%d", current->tgid);
	if (!IS_ERR(sender->thread))
		return sender;
	kfree(sender);
	return NULL;
}

bool sender_take(struct sender *sender, struct session *session)
{
	sender->session = session;
	sender->merge = merge_create(session);
	return sender->merge;
}

pid_t sender_pid(const struct sender *sender)
{
	return sender->thread->pid;
}

void sender_start(struct sender *sender)
{
	get_task_struct(sender->thread); /* a hit's wake-up may come after the thread's end */
	WRITE_ONCE(sender->session->recorder.sender, sender->thread);
	smp_store_release(&sender->has_started, true);
	wake_up_process(sender->thread);
}

void sender_destroy(struct sender *sender)
{
	kthread_stop(sender->thread);
	vfree(sender->merge);
	kfree(sender);
}
