// SPDX-License-Identifier: GPL-2.0
#include "analysis/steps.h"
#include "symbols/insn.h"

/* AMD records a comparison that it has fused with a conditional branch as the branch's source. */
static bool is_fused(struct kernel *kernel, u64 from, u64 to)
{
	const struct insn *insn = insn_at(kernel, from);
	struct branch next = insn ? branch_at(kernel, from + insn->size) : (struct branch){ 0 };

	return next.flow == FLOW_COND && next.target == to;
}

static enum flow flow_of(struct locations *locs, const struct hit *hit, struct location *from,
			 const struct location *to, u32 flags)
{
	struct branch branch = location_branch(locs, from);

	if (from->role == ROLE_RETURN_THUNK || to->role == ROLE_RETURN_THUNK)
		return FLOW_RETURN;
	if (from->role == ROLE_INDIRECT_THUNK) /* the oldest entry: a call, or a jump? */
		return FLOW_NEXT;
	if (is_kernel_address(to->addr) &&
	    (!is_kernel_address(from->addr) || from->addr == HIDDEN_ADDRESS))
		return FLOW_OTHER;
	if (hit->caps & LBRCAP_CAP_TYPE)
		return branch_type(flags)->flow;
	if (branch.flow == FLOW_NEXT && is_fused(locs->kernel, from->addr, to->addr))
		return FLOW_COND;
	/* It went elsewhere: an interrupt came first, or the code has been patched since. */
	if ((branch.target && branch.target != to->addr) ||
	    (branch.flow == FLOW_TRAP && from->function == to->function))
		return FLOW_NEXT;
	return branch.flow == FLOW_TRAP || branch.flow == FLOW_BUG ? FLOW_OTHER : branch.flow;
}

struct path path_of(const struct hit *hit, struct locations *locs)
{
	struct path path = { .end = hit->head.ip };
	struct step *step = NULL;

	for (size_t i = hit->nr_branches; i--;) {
		struct lbrcap_branch branch = hit_branch(hit, i);
		struct location *from = locations_in_hit(locs, hit, branch.from);
		struct location *to = locations_in_hit(locs, hit, branch.to);

		if (to->role == ROLE_PADDING)
			to = locations_get(locs, kernel_past_padding(locs->kernel, to->addr));
		if (!step || !is_thunk(step->to->role) || !is_thunk(from->role)) {
			step = vector_add(&path);
			*step = (struct step){ from, to,
					       flow_of(locs, hit, from, to, branch.flags) };
		}
		step->to = to;
		step->cycles += branch.cycles;
		step->mispredicted |= !!(branch.flags & LBRCAP_BRANCH_MISPREDICTED);
		if (hit_is_stepped(hit) && branch.flags & BRANCH_SKIPPED) {
			step->is_skipped = true;
			step->flow = FLOW_OTHER;
		}
		step->aborted |= !!(branch.flags & LBRCAP_BRANCH_ABORT);
	}
	/* A jump to a return thunk at the very end is the probed return itself. */
	if (step && hit->site->at == AT_RETURN && step->to->role == ROLE_RETURN_THUNK) {
		path.end = step->from->addr;
		path.len--;
	}
	return path;
}

void path_cut_at_entry(struct path *path, const struct hit *hit)
{
	int nesting = 0; /* of the calls that have returned since: one may be recursive */

	for (size_t i = path->len; hit->site->at == AT_RETURN && !path->is_whole && i--;) {
		const struct step *step = &path->at[i];

		path->is_whole = step->to->addr == hit->site->addr && nesting <= 0;
		nesting += (step->flow == FLOW_RETURN) - (step->flow == FLOW_CALL);
		if (path->is_whole) {
			path->len -= i;
			memmove(path->at, step, path->len * sizeof(*step));
		}
	}
}

u64 location_hash(const struct location *loc)
{
	return loc->pid ? hash_mix(hash_string(loc->label), loc->addr) : loc->addr;
}

static bool location_equal(const struct location *a, const struct location *b)
{
	return a == b || (a->addr == b->addr && strcmp(a->label, b->label) == 0 &&
			  strcmp(a->module ? a->module : "", b->module ? b->module : "") == 0);
}

bool path_equal(const struct path *a, const struct path *b, size_t first)
{
	if (a->len != b->len || a->end != b->end)
		return false;
	for (size_t i = first; i < a->len; i++)
		if (!location_equal(a->at[i].from, b->at[i].from) ||
		    !location_equal(a->at[i].to, b->at[i].to))
			return false;
	return true;
}

u64 path_hash(const struct path *path)
{
	u64 hash = hash_mix(0, path->end);

	vector_for_each(step, path)
		hash = hash_mix(hash_mix(hash, location_hash(step->from)), location_hash(step->to));
	return hash;
}
