// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>

#include "base/lock.h"

static DEFINE_MUTEX(lbrcap_probe_lock);
static atomic_t nr_waiting = ATOMIC_INIT(0);

void probe_lock_take(void)
{
	atomic_inc(&nr_waiting);
	mutex_lock(&lbrcap_probe_lock);
	atomic_dec(&nr_waiting);
}

void probe_lock_drop(void)
{
	mutex_unlock(&lbrcap_probe_lock);
}

bool probe_lock_is_wanted(void)
{
	return atomic_read(&nr_waiting);
}
