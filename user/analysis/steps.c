// SPDX-License-Identifier: GPL-2.0
#include "analysis/steps.h"

static bool is_thunk(const struct place *place)
{
	return place->role == ROLE_INDIRECT_THUNK || place->role == ROLE_RETURN_THUNK;
}

static enum flow hardware_flow(u32 flags)
{
	static const enum flow flows[] = {
		[LBRCAP_TYPE_COND] = FLOW_COND, [LBRCAP_TYPE_IND_JUMP] = FLOW_JUMP,
		[LBRCAP_TYPE_JUMP] = FLOW_JUMP, [LBRCAP_TYPE_IND_CALL] = FLOW_CALL,
		[LBRCAP_TYPE_CALL] = FLOW_CALL, [LBRCAP_TYPE_RETURN] = FLOW_RETURN,
	};

	return LBRCAP_BRANCH_TYPE(flags) < ARRAY_SIZE(flows) ? flows[LBRCAP_BRANCH_TYPE(flags)] :
							       FLOW_OTHER;
}

static enum flow flow_of(const struct hit *hit, size_t i, const struct trace *trace,
			 struct places *places)
{
	struct branch branch = place_branch(places, hit->from[i]);

	if (hit->from[i]->role == ROLE_RETURN_THUNK || hit->to[i]->role == ROLE_RETURN_THUNK)
		return FLOW_RETURN;
	if (hit->from[i]->role == ROLE_INDIRECT_THUNK) /* the oldest entry: a call, or a jump? */
		return FLOW_NEXT;
	if (is_kernel_address(hit->branches[i].to) &&
	    (!is_kernel_address(hit->branches[i].from) || hit->branches[i].from == HIDDEN_ADDRESS))
		return FLOW_OTHER;
	if (trace->lbr.caps & LBRCAP_CAP_TYPE)
		return hardware_flow(hit->branches[i].flags);
	/* It went elsewhere: an interrupt came first, or the code has been patched since. */
	if (branch.target && branch.target != hit->branches[i].to)
		return FLOW_NEXT;
	return branch.flow == FLOW_TRAP || branch.flow == FLOW_BUG ? FLOW_OTHER : branch.flow;
}

void path_fold(struct path *path, const struct hit *hit, const struct trace *trace,
	       struct places *places)
{
	struct step *step = NULL;
	u32 caps = trace->lbr.caps;

	path->len = 0;
	for (size_t i = hit->head.nr_branches; i--;) {
		const struct lbrcap_branch *branch = &hit->branches[i];

		if (!step || !is_thunk(step->to) || !is_thunk(hit->from[i])) {
			step = &path->steps[path->len++];
			*step = (struct step){ hit->from[i], NULL, flow_of(hit, i, trace, places) };
		}
		step->to = hit->to[i];
		step->cycles += caps & LBRCAP_CAP_CYCLES ? branch->cycles : 0;
		step->mispredicted |= (caps & LBRCAP_CAP_MISPREDICT) &&
				      (branch->flags & LBRCAP_BRANCH_MISPREDICTED);
		step->aborted |= (caps & LBRCAP_CAP_TSX) && (branch->flags & LBRCAP_BRANCH_ABORT);
	}
	path->end = hit->head.ip;
	/* A jump to a return thunk at the very end is the probed return itself. */
	if (step && hit->site->at == AT_RETURN && step->to->role == ROLE_RETURN_THUNK) {
		path->end = step->from->addr;
		path->len--;
	}
}

bool path_cut_at_entry(struct path *path, const struct hit *hit)
{
	int nesting = 0; /* of the calls that have returned since: one may be recursive */

	for (size_t i = path->len; hit->site->at == AT_RETURN && i--;) {
		const struct step *step = &path->steps[i];

		if (step->to->addr == hit->site->addr && nesting <= 0) {
			path->len -= i;
			memmove(path->steps, step, path->len * sizeof(*step));
			return true;
		}
		nesting += (step->flow == FLOW_RETURN) - (step->flow == FLOW_CALL);
	}
	return false;
}

u64 place_hash(const struct place *place)
{
	return place->pid ? hash_mix(hash_string(place->label), place->addr) : place->addr;
}

static bool place_equal(const struct place *a, const struct place *b)
{
	return a == b || (a->addr == b->addr && strcmp(a->label, b->label) == 0 &&
			  strcmp(a->module ? a->module : "", b->module ? b->module : "") == 0);
}

bool step_equal(const struct step *a, const struct step *b)
{
	return place_equal(a->from, b->from) && place_equal(a->to, b->to);
}

u64 path_hash(const struct path *path)
{
	u64 hash = hash_mix(0, path->end);

	for (size_t i = 0; i < path->len; i++)
		hash = hash_mix(hash_mix(hash, place_hash(path->steps[i].from)),
				place_hash(path->steps[i].to));
	return hash;
}

const char *flow_name(enum flow flow)
{
	static const char *const names[] = {
		[FLOW_NEXT] = "",     [FLOW_COND] = "cond",  [FLOW_JUMP] = "jump",
		[FLOW_CALL] = "call", [FLOW_RETURN] = "ret", [FLOW_OTHER] = "far",
	};

	return names[flow];
}
