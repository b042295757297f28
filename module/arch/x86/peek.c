// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "arch/x86/peek.h"
#include "compat/sched.h"

/* The kernel's own helper would be judged by KASAN and by hardened user copies. */
bool peek_word(u64 *word, unsigned long from)
{
	bool is_read = false;

	asm volatile("1:	movq	(%[from]), %[word]\n"
		     "	movb	$1, %[is_read]\n"
		     "2:\n" _ASM_EXTABLE(1b, 2b)
		     : [word] "=&r"(*word), [is_read] "+q"(is_read)
		     : [from] "r"(from));
	return is_read;
}

/* A read of a device's register can have effects. Such memory is mapped uncached. */
static bool is_memory_with(unsigned long addr, pteval_t wanted)
{
	const pteval_t unwanted = _PAGE_PCD | _PAGE_PWT | _PAGE_USER;
	unsigned int level;
	pte_t *pte;

	if (~addr >> __VIRTUAL_MASK_SHIFT) /* user space, or not canonical */
		return false;
	pte = lookup_address(addr, &level);
	return pte && (pte_flags(*pte) & (wanted | unwanted)) == wanted;
}

bool is_writable_memory(unsigned long addr)
{
	return is_memory_with(addr, _PAGE_PRESENT | _PAGE_RW);
}

static bool peek_in_page(u8 *to, unsigned long from, unsigned int size)
{
	unsigned long end = from + size;
	u64 word = 0;

	if ((long)from >= 0)
		return current->mm && !copy_from_user_nmi(to, (const void __user *)from, size);
	if (!is_memory_with(from, _PAGE_PRESENT))
		return false;
	while (from != end) {
		if (!peek_word(&word, round_down(from, sizeof(word))))
			return false;
		do
			*to++ = word >> from % sizeof(word) * BITS_PER_BYTE;
		while (++from != end && from % sizeof(word));
	}
	return true;
}

static unsigned int fit_to_page(unsigned long addr, unsigned int size)
{
	return min_t(unsigned long, size, PAGE_SIZE - offset_in_page(addr));
}

/* The hit may be in the handler of a page fault, before that has read its address from CR2. */
bool peek(void *to, unsigned long from, unsigned int size)
{
	unsigned long fault_address = native_read_cr2();
	unsigned int done, part;

	for (done = 0; done < size; done += part) {
		part = fit_to_page(from + done, size - done);
		if (!peek_in_page(to + done, from + done, part))
			break;
	}
	if (native_read_cr2() != fault_address)
		native_write_cr2(fault_address);
	return done >= size;
}

/* The page after the NUL may not be there. */
unsigned int peek_string(char *to, unsigned long from, unsigned int size)
{
	unsigned int length = 0, part;

	while (length < size - 1) {
		part = fit_to_page(from + length, size - 1 - length);
		if (!peek(to + length, from + length, part))
			return 0;
		for (; part; part--)
			if (!to[length++])
				return length;
	}
	to[length] = '\0';
	return length + 1;
}
