// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/vmalloc.h>

#include "capture/path.h"

int path_pool_init(struct path_pool *pool, size_t size)
{
	pool->nr = size / sizeof(*pool->chunks);
	pool->chunks = vmalloc(size);
	pool->taken = vzalloc(BITS_TO_LONGS(pool->nr) * sizeof(long));
	return pool->chunks && pool->taken ? 0 : -ENOMEM;
}

void path_pool_free(struct path_pool *pool)
{
	vfree(pool->chunks);
	vfree(pool->taken);
}

/* In a debug exception, which on RHEL 8 can't nest: a function to search with might have a kprobe.
 */
static struct path_chunk *take_chunk(struct path_pool *pool)
{
	unsigned int index = 0;

	while (test_bit(index, pool->taken) || test_and_set_bit_lock(index, pool->taken))
		if (++index == pool->nr)
			return NULL;
	pool->chunks[index].next = NULL;
	pool->chunks[index].used = 0;
	return &pool->chunks[index];
}

struct path_chunk *path_chunk_give_back(struct path_pool *pool, struct path_chunk *chunk)
{
	struct path_chunk *next = chunk->next;

	clear_bit_unlock(chunk - pool->chunks, pool->taken);
	return next;
}

void *path_extend(struct call_path *path, unsigned int size)
{
	struct path_chunk *chunk = path->last;

	if (!chunk || chunk->used + size > sizeof(chunk->data)) {
		chunk = take_chunk(path->pool);
		if (!chunk)
			return NULL;
		*(path->last ? &path->last->next : &path->first) = chunk;
		path->last = chunk;
	}
	chunk->used += size;
	path->about.size += size;
	return chunk->data + chunk->used - size;
}

void path_discard(struct call_path *path)
{
	while (path->first)
		path->first = path_chunk_give_back(path->pool, path->first);
}

void path_keep(struct call_path *path)
{
	path->about.path = atomic_inc_return(&path->pool->last_id);
	if (!path->first)
		return;
	path->first->id = path->about.path;
	llist_add(&path->first->kept, &path->pool->kept);
	path->first = NULL;
}

struct llist_node *path_pool_take(struct path_pool *pool)
{
	return llist_del_all(&pool->kept);
}
