// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>

#include "base/lock.h"

static DEFINE_MUTEX(lbrcap_probe_lock);
static atomic_t nr_waiting = ATOMIC_INIT(0);

void probes_lock(void)
{
	atomic_inc(&nr_waiting);
	mutex_lock(&lbrcap_probe_lock);
	atomic_dec(&nr_waiting);
}

void __probes_unlock(void)
{
	mutex_unlock(&lbrcap_probe_lock);
}

bool probes_lock_is_wanted(void)
{
	return atomic_read(&nr_waiting);
}
