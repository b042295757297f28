/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Merges a session's rings into one stream of hits and losses, in time order. Only the session's
 * sender uses it. It works in rounds, each of which takes what the rings held at its beginning.
 */
#ifndef LBRCAP_NETLINK_MERGE_H
#define LBRCAP_NETLINK_MERGE_H

#include <net/netlink.h>

#include "netlink/session.h"

struct merge;

struct merge *merge_create(struct session *session); /* for vfree() */

/* Returns the time up to which the rings hold every record that they will. */
u64 merge_begin_round(struct merge *merge);

/* Whether a hit or a loss is waiting that is no later than @until. */
bool merge_has_more(struct merge *merge, u64 until);
/* The room that the next message needs: little for a few hits, so that none is cleared in vain. */
size_t merge_plan(struct merge *merge);
/* Moves as many of them as fit to a message with that room, and counts them as sent. */
void merge_fill(struct merge *merge, struct sk_buff *skb, u64 until);
/* The socket has rejected the message that was filled last, so its hits are lost after all. */
void merge_take_back(struct merge *merge, const struct sk_buff *skb);

/* The time to give the stream's next item, which is never before that of the last. */
u64 merge_stamp(struct merge *merge, u64 time);

#endif
