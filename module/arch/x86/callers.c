// SPDX-License-Identifier: GPL-2.0
/*
 * No instruction decoder is exported, so this takes every byte for a possible opcode. It may find a
 * branch or a system instruction that isn't there, which only makes it refuse more.
 */
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "arch/x86/callers.h"
#include "arch/x86/text.h"
#include "base/ksym.h"

#define MAX_CALLERS	 1024 /* with no hook, of one function */
#define ROOT_DEPTH	 4    /* of the calls that are followed from code with no direct caller */
#define BUCKET_SHIFT	 6
#define BYTES_PER_BRANCH 8 /* kernels have one in about 25 */

#define SHORT_REACH		130
#define OPCODES_SHORT_IF	0x70
#define OPCODE_SHORT_JUMP	0xeb
#define OPCODE_TWO_BYTE		0x0f
#define MODRM_REG(byte)		((byte) >> 3 & 7)
#define MODRM_IS_REGISTER(byte) ((byte) >= 0xc0)

struct function {
	struct extent text;
	struct rb_node node;
	bool has_hook;
	bool sets_up_cpu;
	u8 harmless_to; /* the greatest depth at which changes_cpu() has found nothing */
	enum {
		UNJUDGED,
		QUEUED,
		SAFE,
		DELICATE
	} state;
};

/* The direct branches of vmlinux, chained by the bucket that their target is in. */
static struct {
	struct extent text;
	u32 *buckets; /* an index into @branches; 0 ends a chain */
	struct {
		u32 offset; /* of the displacement, in @text */
		u32 next;
	} * branches;
	struct rb_root functions;

	/* Of the walk in progress. */
	struct function **queue;
	unsigned int nr_queued;
} graph;

/* @op follows the byte 0x0f. */
static bool is_system_insn(const u8 *op)
{
	switch (op[0]) {
	case 0x00: /* ltr */
		return MODRM_REG(op[1]) == 3 && MODRM_IS_REGISTER(op[1]);
	case 0x01: /* swapgs; lgdt and lidt */
		return op[1] == 0xf8 || (!MODRM_IS_REGISTER(op[1]) && (MODRM_REG(op[1]) | 1) == 3);
	case 0x21: /* moves from and to a debug register, and to a control register */
	case 0x22:
	case 0x23:
		return MODRM_IS_REGISTER(op[1]);
	case 0x30: /* wrmsr */
		return true;
	default:
		return false;
	}
}

static bool is_rel32_opcode(const u8 *op)
{
	return *op == OPCODE_CALL || *op == OPCODE_JUMP ||
	       ((*op & 0xf0) == 0x80 && op[-1] == OPCODE_TWO_BYTE);
}

/* Of the branch whose displacement is at @addr. */
static unsigned long target_at(unsigned long addr)
{
	return addr + sizeof(s32) + *(const s32 *)addr;
}

bool text_sets_up_cpu(const struct extent *text)
{
	u8 bytes[3] = {};
	unsigned long at;

	for (at = 0; at <= text->size; at++) {
		bytes[0] = bytes[1];
		bytes[1] = bytes[2];
		bytes[2] = at < text->size ? text_opcode(text->start + at) : 0;
		if (bytes[0] == OPCODE_TWO_BYTE && is_system_insn(bytes + 1))
			return true;
	}
	return false;
}

static bool is_executable(unsigned long addr)
{
	unsigned int level;
	pte_t *pte = lookup_address(addr, &level);

	return pte && pte_flags(*pte) & _PAGE_PRESENT && pte_exec(*pte);
}

/* _stext and _etext aren't exported. */
static struct extent core_text(void)
{
	unsigned long start = (unsigned long)sprint_symbol & PAGE_MASK, end = start;

	while (is_executable(start - PAGE_SIZE))
		start -= PAGE_SIZE;
	while (is_executable(end))
		end += PAGE_SIZE;
	return (struct extent){ start, end - start };
}

static u32 *bucket_of(unsigned long target)
{
	return &graph.buckets[(target - graph.text.start) >> BUCKET_SHIFT];
}

static bool index_branches(u32 max)
{
	const u8 *text = (const u8 *)graph.text.start;
	u32 at, nr = 1, last = graph.text.size - sizeof(s32);
	unsigned long target;

	for (at = 2; at <= last; at++) {
		if (!is_rel32_opcode(text + at - 1))
			continue;
		target = target_at(graph.text.start + at);
		if (!extent_has(&graph.text, target))
			continue;
		if (nr == max)
			return false;
		graph.branches[nr].offset = at;
		graph.branches[nr].next = *bucket_of(target);
		*bucket_of(target) = nr++;
		if (nr % 4096 == 0)
			cond_resched();
	}
	return true;
}

static bool graph_build(void)
{
	u32 max;

	graph.text = core_text();
	max = graph.text.size / BYTES_PER_BRANCH;
	graph.buckets = vzalloc((graph.text.size >> BUCKET_SHIFT) * sizeof(*graph.buckets));
	graph.branches = vmalloc(max * sizeof(*graph.branches));
	graph.queue = vmalloc(MAX_CALLERS * sizeof(*graph.queue));
	if (graph.buckets && graph.branches && graph.queue && index_branches(max))
		return true;
	callers_forget();
	return false;
}

void callers_forget(void)
{
	struct function *function, *next;

	rbtree_postorder_for_each_entry_safe(function, next, &graph.functions, node)
		kfree(function);
	vfree(graph.buckets);
	vfree(graph.branches);
	vfree(graph.queue);
	memset(&graph, 0, sizeof(graph));
}

/* NULL if there is none at @addr, or an error. */
static struct function *function_get(unsigned long addr)
{
	struct rb_node **link = &graph.functions.rb_node, *parent = NULL;
	struct function *function;
	struct extent text;

	while (*link) {
		parent = *link;
		function = rb_entry(parent, struct function, node);
		if (extent_has(&function->text, addr))
			return function;
		link = addr < function->text.start ? &parent->rb_left : &parent->rb_right;
	}
	text = function_at((void *)addr);
	if (!text.size || !extent_has(&graph.text, text.start + text.size - 1))
		return NULL;
	function = kzalloc(sizeof(*function), GFP_KERNEL);
	if (!function)
		return ERR_PTR(-ENOMEM);
	function->text = text;
	function->has_hook = text_hook(&text);
	function->sets_up_cpu = !function->has_hook && text_sets_up_cpu(&text);
	rb_link_node(&function->node, parent, link);
	rb_insert_color(&function->node, &graph.functions);
	return function;
}

/* By its own instructions or, as on a paravirtual kernel, through @depth hookless helpers. */
/* NOLINTNEXTLINE(misc-no-recursion): @depth bounds it. */
static bool changes_cpu(struct function *function, unsigned int depth)
{
	unsigned long at = function->text.start + 1, target;
	struct function *callee;

	if (function->sets_up_cpu || depth <= function->harmless_to)
		return function->sets_up_cpu;
	for (; at + sizeof(s32) <= function->text.start + function->text.size; at++) {
		target = target_at(at);
		if (!is_rel32_opcode((const u8 *)at - 1) || !extent_has(&graph.text, target))
			continue;
		callee = function_get(target);
		if (IS_ERR(callee) || (callee && callee->text.start == target &&
				       !callee->has_hook && changes_cpu(callee, depth - 1)))
			return true;
	}
	function->harmless_to = depth;
	return false;
}

static bool callers_enqueue(struct function *function)
{
	if (function->has_hook || function->state == QUEUED || function->state == SAFE)
		return true;
	if (function->state == DELICATE || graph.nr_queued == MAX_CALLERS)
		return false;
	function->state = QUEUED;
	graph.queue[graph.nr_queued++] = function;
	return true;
}

static bool enqueue_caller(unsigned long at, const struct extent *text)
{
	struct function *caller = function_get(at);

	return !caller || (!IS_ERR(caller) && callers_enqueue(caller));
}

/* Only assembler and a tail call to a neighbour reach another function by a short jump. */
static bool enqueue_near_callers(const struct extent *text)
{
	unsigned long at = max(text->start - SHORT_REACH, graph.text.start);
	unsigned long end = min(text->start + SHORT_REACH, graph.text.start + graph.text.size - 1);
	const s8 *op;

	for (; at < end; at++) {
		op = (const s8 *)at;
		if (((u8)op[0] == OPCODE_SHORT_JUMP || (op[0] & 0xf0) == OPCODES_SHORT_IF) &&
		    at + 2 + op[1] == text->start && !enqueue_caller(at, text))
			return false;
	}
	return true;
}

/* Calls @visit for each branch from elsewhere into @text, until that returns false. */
static bool each_branch_into(const struct extent *text,
			     bool (*visit)(unsigned long at, const struct extent *text))
{
	const u32 *bucket, *last = bucket_of(text->start + text->size - 1);
	unsigned long at;
	u32 i;

	for (bucket = bucket_of(text->start); bucket <= last; bucket++) {
		for (i = *bucket; i; i = graph.branches[i].next) {
			at = graph.text.start + graph.branches[i].offset;
			if (extent_has(text, target_at(at)) && !extent_has(text, at) &&
			    !visit(at, text))
				return false;
		}
		cond_resched();
	}
	return true;
}

static bool is_no_call(unsigned long at, const struct extent *text)
{
	return ((const u8 *)at)[-1] != OPCODE_CALL || target_at(at) != text->start;
}

static bool is_no_branch(unsigned long at, const struct extent *text)
{
	return target_at(at) != text->start;
}

/* The blacklist isn't exported, but it turns down a kprobe, even one that is never armed. */
static bool queue_is_off_blacklist(void)
{
	struct kprobe *kps = vzalloc(graph.nr_queued * (sizeof(*kps) + sizeof(kps))), **list;
	unsigned int nr;

	if (!kps)
		return false;
	list = (void *)(kps + graph.nr_queued);
	for (nr = 0; nr < graph.nr_queued; nr++) {
		list[nr] = &kps[nr];
		kps[nr].addr = (void *)graph.queue[nr]->text.start;
		kps[nr].flags = KPROBE_FLAG_DISABLED;
		if (register_kprobe(&kps[nr])) {
			graph.queue[nr]->state = DELICATE;
			break;
		}
	}
	unregister_kprobes(list, nr);
	vfree(kps);
	return nr == graph.nr_queued;
}

static bool callers_are_safe(struct function *function)
{
	unsigned int i;
	bool safe;

	graph.nr_queued = 0;
	safe = callers_enqueue(function);
	for (i = 0; safe && i < graph.nr_queued; i++) {
		/* Only a pointer leads to a new CPU's first function, so its calls give it away. */
		bool is_root = each_branch_into(&graph.queue[i]->text, is_no_branch);

		if (changes_cpu(graph.queue[i], is_root ? ROOT_DEPTH : 1))
			graph.queue[i]->state = DELICATE;
		safe = graph.queue[i]->state != DELICATE &&
		       each_branch_into(&graph.queue[i]->text, enqueue_caller) &&
		       enqueue_near_callers(&graph.queue[i]->text);
	}
	if (safe && graph.nr_queued)
		safe = queue_is_off_blacklist();

	for (i = 0; i < graph.nr_queued; i++)
		if (graph.queue[i]->state == QUEUED)
			graph.queue[i]->state = safe ? SAFE : UNJUDGED;
	if (!safe)
		function->state = DELICATE;
	return safe;
}

const char *callers_hazard(const struct extent *text, bool at_return)
{
	struct function *function;

	if (!graph.buckets && !graph_build())
		return "there is no memory to look for its callers";
	function = extent_has(&graph.text, text->start) ? function_get(text->start) : NULL;
	if (IS_ERR_OR_NULL(function) || each_branch_into(text, is_no_branch))
		return "it has no direct caller";
	/* A return probe overwrites the top of the stack: a return address only after a call. */
	if (at_return && each_branch_into(text, is_no_call))
		return "it is jumped to, and never called";
	return callers_are_safe(function) ?
		       NULL :
		       "it may run while the kernel sets up a CPU or handles a trap";
}
