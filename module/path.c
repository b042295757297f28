// SPDX-License-Identifier: GPL-2.0
#include "mark.h"
#include "path.h"
#include "selftest_path.h"

#define MAX_FUNCTIONS	96
#define MAX_DETOUR_SIZE 512

struct capture_path path __read_mostly;

/* Of the narrow filter in use. With "any" the branches themselves show where the path starts. */
static struct path_function {
	struct extent text;
	unsigned int role;
} functions[MAX_FUNCTIONS];
static unsigned int nr_functions;

bool path_is_own(unsigned long addr)
{
	return within_module_core(addr, THIS_MODULE) && !selftest_has(addr);
}

bool path_is_hop(unsigned long addr)
{
	unsigned int i, nr = smp_load_acquire(&path.nr_hops);

	for (i = 0; i < nr; i++)
		if (path.hops[i] == addr)
			return true;
	return false;
}

static struct path_function *find(unsigned long addr)
{
	unsigned int i, nr = smp_load_acquire(&nr_functions);

	for (i = 0; i < nr; i++)
		if (extent_has(&functions[i].text, addr))
			return &functions[i];
	return NULL;
}

static unsigned int role_of(unsigned long addr, unsigned long detour)
{
	const struct path_function *function;

	if (path_is_own(addr))
		return PATH_INSIDE | PATH_OWN | (mark_has(addr) ? PATH_MARK : 0);
	if (detour && addr - detour < MAX_DETOUR_SIZE)
		return PATH_INSIDE | PATH_OPENS | PATH_CLOSES;
	function = find(addr);
	return function ? function->role : 0;
}

/* 0 unless both ends are in the path, or one is in lbrcap. @detour is the probe's trampoline. */
unsigned int path_role(const struct lbrcap_branch *branch, unsigned long detour)
{
	unsigned int from = role_of(branch->from, detour), to = role_of(branch->to, detour);

	return (from && to) || (from | to) & PATH_OWN ? from | to : 0;
}

/* While no hit reads a history. */
void path_forget_functions(void)
{
	nr_functions = 0;
}

/* Returns whether the function took @role. Trampolines come and go, so they aren't learned. */
static bool learn(unsigned long addr, unsigned int role)
{
	struct path_function *function = find(addr);
	struct symbol symbol;

	if (!symbol_find(&symbol, addr) || addr >= MODULES_VADDR)
		return false;
	if (!function) {
		if (nr_functions == MAX_FUNCTIONS)
			return false;
		function = &functions[nr_functions];
		*function = (struct path_function){ symbol.text, PATH_INSIDE };
		smp_store_release(&nr_functions, nr_functions + 1);
	}
	if (symbol_is_thunk(&symbol))
		return false;
	WRITE_ONCE(function->role, function->role | role);
	return true;
}

static bool in_selftest(const struct lbrcap_branch *branch)
{
	return selftest_has(branch->from) || selftest_has(branch->to);
}

/* Learns from a run of branches that lies between two of the self-test's own. */
static void learn_run(const struct lbrcap_branch *run, unsigned int nr, bool newest_closes)
{
	unsigned int role;
	int i;

	for (i = nr - 1, role = PATH_OPENS; i >= 0; i--) {
		bool taken = learn(run[i].from, role);

		if (learn(run[i].to, taken ? 0 : role) || taken || path_role(&run[i], 0) & PATH_OWN)
			role = 0;
	}
	for (i = 0; i < nr && newest_closes && !(path_role(&run[i], 0) & PATH_OWN); i++)
		if (learn(run[i].from, PATH_CLOSES) || learn(run[i].to, PATH_CLOSES))
			break;
}

/*
 * @branches is the whole LBR, newest first, after the self-test has hit its probe several times
 * in a row. So it holds the way in, and then by turns the self-test and a whole earlier visit.
 */
void path_learn_functions(const struct lbrcap_branch *branches, unsigned int nr)
{
	unsigned int start = 0, end, runs;

	for (runs = 0; runs < SELFTEST_VISITS && start < nr; runs++) {
		for (end = start; end < nr && !in_selftest(&branches[end]); end++)
			;
		learn_run(branches + start, end - start, start);
		for (start = end; start < nr && in_selftest(&branches[start]); start++)
			;
	}
}

/*
 * The same under a filter for indirect branches, of which the self-test and the way out have none.
 * The way in is all that is newer than the last visit's mark.
 */
void path_learn_way_in(const struct lbrcap_branch *branches, unsigned int nr)
{
	unsigned int end;

	for (end = 0; end < nr; end++) {
		if (mark_has(branches[end].from)) {
			learn_run(branches, end, false);
			return;
		}
	}
}

/* Learns the function at @addr if it does nothing but handle probes, and returns its text. */
static struct extent learn_machinery(unsigned long addr)
{
	struct symbol symbol;

	if (!symbol_find(&symbol, addr) || !symbol_handles_probes(&symbol) ||
	    !learn(addr, PATH_OPENS | PATH_CLOSES))
		return (struct extent){};
	return symbol.text;
}

/*
 * @frames is the stack of a handler. The kernel's probe functions on it, and those that they call,
 * may take no visible branch in the self-test, and yet take one in an interrupt or among more
 * probes.
 */
void path_learn_frames(const u64 *frames, unsigned int nr)
{
	struct extent text;
	unsigned long addr;

	while (nr--) {
		text = learn_machinery(frames[nr]);
		/* A byte that only looks like a call leads to no probe function. */
		for (addr = text.start; addr + REL32_INSN_SIZE <= text.start + text.size; addr++)
			if (site_opcode(addr) == OPCODE_CALL)
				learn_machinery(site_detour(addr));
	}
}

/* @branches is the history of a kretprobe on the self-test, which calls nothing as it ends. */
void path_learn_hops(const struct lbrcap_branch *branches, unsigned int nr)
{
	for (; nr && !selftest_has(branches->to) && path.nr_hops < PATH_MAX_HOPS;
	     nr--, branches++) {
		path.hops[path.nr_hops] = branches->to;
		smp_store_release(&path.nr_hops, path.nr_hops + 1);
	}
}

int __init path_init(void)
{
	return mark_init() ?: selftest_path_init();
}
