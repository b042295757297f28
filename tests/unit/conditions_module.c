// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "conditions.h"

/* NOLINTNEXTLINE(bugprone-suspicious-include) */
#include "filter/where.c"

bool peek(void *to, unsigned long from, unsigned int size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return syscall(SYS_process_vm_readv, getpid(), &local, 1, &remote, 1, 0) == size;
}

unsigned int peek_string(char *to, unsigned long from, unsigned int size)
{
	unsigned int length = 0;

	for (; length < size - 1; length++) {
		if (!peek(to + length, from + length, 1))
			return 0;
		if (!to[length])
			break;
	}
	to[length] = '\0';
	return length + 1;
}

static struct where where_of(const struct fetch_list *list)
{
	return (struct where){ list->ops.len, list->text.len, list->text.data, list->ops.at };
}

int module_find_fault(const struct fetch_list *list)
{
	struct where where = where_of(list);

	return where_find_fault(&where);
}

int module_run(const struct fetch_list *list, const u64 *args, u64 value)
{
	struct where where = where_of(list);

	return where_run(&where, args, value);
}
