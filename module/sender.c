// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "sender.h"
#include "session_sites.h"

#define POLL_PERIOD (HZ / 50)

/* With its headers, a message of hits fits a 16 KiB allocation. */
#define HITS_SIZE (15 << 10)

struct sender {
	struct session *session;
	struct sock *socket;
	struct genl_family *family;
	struct task_struct *thread;
	u64 last_time;		  /* that was sent */
	struct sk_buff_head lent; /* buffers whose clones were sent, oldest first */
	unsigned int nr_rings;
	struct ring *rings[]; /* those with something to send in this round */
};

/* Returns false if the socket has gone instead. */
static bool nap(long timeout)
{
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
		if (!nap(POLL_PERIOD))
			return NULL;
	genlmsg_put(skb, 0, 0, sender->family, 0, command);
	return skb;
}

/*
 * Queues the message on the socket itself, waiting while that is full. genlmsg_unicast() would
 * look up a port number, which any user can bind in the moment after the reader has closed it,
 * and would drop the message and raise an error on a full socket.
 */
static bool send_message(struct sender *sender, struct sk_buff *skb)
{
	long patience = 0;
	int err;

	nlmsg_end(skb, nlmsg_hdr(skb));
	do {
		err = sock_queue_rcv_skb(sender->socket, skb);
		patience = min_t(long, patience + 1, POLL_PERIOD);
	} while (err == -ENOMEM && nap(patience));

	if (err)
		kfree_skb(skb);
	return !kthread_should_stop();
}

/*
 * A stream of hits goes through the same few buffers, each taken back once the reader has had its
 * clone. A new one is a high-order allocation, which many kernels also clear.
 */
static struct sk_buff *begin_hits(struct sender *sender)
{
	struct sk_buff *skb = skb_peek(&sender->lent);

	if (!skb || skb_cloned(skb))
		return begin_message(sender, LBRCAP_MSG_HITS, nla_total_size(HITS_SIZE));
	smp_mb(); /* the reader's copy comes before its release of the clone, and so before this */
	__skb_unlink(skb, &sender->lent);
	skb_trim(skb, NLMSG_HDRLEN + GENL_HDRLEN);
	return skb;
}

static bool lend_message(struct sender *sender, struct sk_buff *skb)
{
	struct sk_buff *clone = skb_clone(skb, GFP_KERNEL | __GFP_NOWARN);

	if (clone)
		__skb_queue_tail(&sender->lent, skb);
	return send_message(sender, clone ?: skb);
}

/* Returns the time up to which the rings hold every record that they will. */
static u64 gather_rings(struct sender *sender)
{
	u64 horizon = ktime_get_mono_fast_ns();
	struct ring *ring;
	int cpu;

	sender->nr_rings = 0;
	for_each_possible_cpu(cpu) {
		ring = &per_cpu_ptr(sender->session->cpus, cpu)->ring;
		horizon = ring_complete_until(ring, horizon);
		if (ring_peek(ring))
			sender->rings[sender->nr_rings++] = ring;
	}
	return horizon;
}

/* The ring with the oldest record, if that is no later than @horizon. */
static struct ring *oldest_ring(const struct sender *sender, u64 horizon)
{
	const struct lbrcap_hit *record;
	struct ring *oldest = NULL;
	unsigned int i;

	for (i = 0; i < sender->nr_rings; i++) {
		record = ring_peek(sender->rings[i]);
		if (record && record->time_ns <= horizon) {
			oldest = sender->rings[i];
			horizon = record->time_ns;
		}
	}
	return oldest;
}

static void put_hits(struct sender *sender, struct sk_buff *skb, u64 horizon)
{
	struct nlattr *attr = nla_reserve(skb, LBRCAP_A_HITS, 0);
	const struct lbrcap_hit *record;
	struct lbrcap_hit *copy;
	struct ring *ring;

	while ((ring = oldest_ring(sender, horizon))) {
		record = ring_peek(ring);
		if (nla_len(attr) + record->size > HITS_SIZE)
			break;
		copy = memcpy(skb_put(skb, record->size), record, record->size);
		attr->nla_len += copy->size;
		ring_consume(ring, record);

		/* The clock for NMIs may step back by nanoseconds when it is adjusted. */
		copy->time_ns = sender->last_time = max(copy->time_ns, sender->last_time);
		sender->session->sites[copy->site].delivered++;
	}
}

static bool send_hits(struct sender *sender, bool detached)
{
	u64 horizon = gather_rings(sender);
	struct sk_buff *skb;

	if (detached)
		horizon = U64_MAX;
	if (!sender->nr_rings)
		__skb_queue_purge(&sender->lent);
	while (oldest_ring(sender, horizon)) {
		skb = begin_hits(sender);
		if (!skb)
			return false;
		put_hits(sender, skb, horizon);
		if (!lend_message(sender, skb))
			return false;
		cond_resched();
	}
	return true;
}

static void send_detached(struct sender *sender, unsigned int index, enum lbrcap_reason reason)
{
	struct sk_buff *skb = begin_message(sender, LBRCAP_MSG_DETACHED, NLMSG_DEFAULT_SIZE);

	if (!skb)
		return;
	nla_put_u32(skb, LBRCAP_A_INDEX, index);
	nla_put_u32(skb, LBRCAP_A_REASON, reason);
	nla_put_string(skb, LBRCAP_A_TEXT, tap_end_text(reason));
	send_message(sender, skb);
}

/* Returns the number of sites that are still attached. */
static unsigned int report_ended_sites(struct sender *sender)
{
	struct session *session = sender->session;
	unsigned int i, attached = 0;
	enum lbrcap_reason reason;

	for (i = 0; i < session->nr_sites; i++) {
		struct session_site *site = &session->sites[i];

		if (site->state.reason)
			continue;
		reason = smp_load_acquire(&site->tap.ended);
		if (reason)
			send_detached(sender, i, site->state.reason = reason);
		else
			attached++;
	}
	return attached;
}

static void send_end(struct sender *sender)
{
	struct session *session = sender->session;
	struct lbrcap_site_totals site;
	struct lbrcap_totals totals;
	size_t size = session->nr_sites * sizeof(site);
	struct sk_buff *skb;
	void *sites;
	unsigned int i;

	skb = begin_message(sender, LBRCAP_MSG_END,
			    nla_total_size(sizeof(totals)) + nla_total_size(size));
	if (!skb)
		return;
	session_totals(session, &totals);
	nla_put(skb, LBRCAP_A_TOTALS, sizeof(totals), &totals);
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
	if (!READ_ONCE(session->woken) && !READ_ONCE(session->stopping) && !kthread_should_stop())
		schedule_timeout(POLL_PERIOD);
	__set_current_state(TASK_RUNNING);
	WRITE_ONCE(session->woken, false);
}

static int run(void *data)
{
	struct sender *sender = data;
	struct session *session = sender->session;

	while (!kthread_should_stop() && !READ_ONCE(session->stopping) &&
	       !session_has_its_count(session) && send_hits(sender, false) &&
	       report_ended_sites(sender))
		wait_for_work(session);

	session_detach(session);
	if (send_hits(sender, true)) {
		report_ended_sites(sender);
		send_end(sender);
	}
	__skb_queue_purge(&sender->lent);
	while (nap(MAX_SCHEDULE_TIMEOUT))
		;
	return 0;
}

struct sender *sender_create(struct session *session, struct sock *socket,
			     struct genl_family *family)
{
	struct sender *sender = kzalloc(offsetof(struct sender, rings[nr_cpu_ids]), GFP_KERNEL);

	if (!sender)
		return NULL;
	sender->session = session;
	sender->socket = socket;
	sender->family = family;
	__skb_queue_head_init(&sender->lent);
	sender->thread = kthread_create(run, sender, "lbrcap/%d", current->tgid);
	if (!IS_ERR(sender->thread))
		return sender;
	kfree(sender);
	return NULL;
}

pid_t sender_pid(const struct sender *sender)
{
	return sender->thread->pid;
}

void sender_start(struct sender *sender)
{
	get_task_struct(sender->thread); /* a hit's wake-up may come after the thread's end */
	WRITE_ONCE(sender->session->sender, sender->thread);
	wake_up_process(sender->thread);
}

void sender_destroy(struct sender *sender)
{
	kthread_stop(sender->thread);
	kfree(sender);
}
