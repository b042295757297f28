/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A path is what the stepper has seen of one call: struct lbrcap_step, back to back. It grows
 * chunk by chunk, from a pool that its user has set aside. In any context, unless it says
 * otherwise.
 */
#ifndef LBRCAP_CAPTURE_PATH_H
#define LBRCAP_CAPTURE_PATH_H

#include <linux/llist.h>
#include <uapi/linux/lbrcap.h>

#define PATH_CHUNK_DATA 8160 /* with its header, two pages */

struct path_chunk {
	struct path_chunk *next;
	struct llist_node kept; /* of a path's first chunk */
	u32 id;			/* likewise */
	u32 used;
	u8 data[PATH_CHUNK_DATA] __aligned(8);
};

struct path_pool {
	struct path_chunk *chunks;
	unsigned long *taken; /* a bitmap */
	unsigned int nr;
	atomic_t last_id;
	struct llist_head kept;
};

struct call_path {
	struct path_pool *pool; /* NULL if the steps are only counted */
	struct path_chunk *first, *last;
	struct lbrcap_stepping about;
};

/* These two may sleep. A pool is freed with all its paths, and after a failure too. */
int path_pool_init(struct path_pool *pool, size_t size);
void path_pool_free(struct path_pool *pool);

/* Where the next @size bytes go; NULL if the pool is used up. */
void *path_extend(struct call_path *path, unsigned int size);
void path_discard(struct call_path *path);
/* Gives the path its number, and hands its chunks to whoever calls path_pool_take(). */
void path_keep(struct call_path *path);

/* The first chunks of the paths that have been kept, by @kept. Each is to be given back. */
struct llist_node *path_pool_take(struct path_pool *pool);
/* Returns the next of its path. */
struct path_chunk *path_chunk_give_back(struct path_pool *pool, struct path_chunk *chunk);

#endif
