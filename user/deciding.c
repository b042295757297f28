// SPDX-License-Identifier: GPL-2.0
/*
 * The error is followed from the instruction that loads it to the return. The deciding branch is
 * then the last one on the path whose other way could have led to success or, if there is none,
 * to another error. That passes over the cleanup, and over branches that only hand the error on.
 */
#include "deciding.h"
#include "names.h"
#include "run.h"

#define MAX_RUN	     1024
#define MAX_EXPLORED 4096
#define MAX_HOLDERS  8
#define CALLER_SAVED 0x0fc7 /* rax, rcx, rdx, rsi, rdi, r8 to r11 */

/* Where the error is, at one moment. */
struct holders {
	struct {
		int home;
		u32 origin; /* tells the instructions that loaded it apart; 0 in a free slot */
	} at[MAX_HOLDERS];
	bool is_tested; /* the flags come from looking at it */
};

struct executed {
	struct insn insn;
	u64 next;
	size_t step;
	struct holders before;
	u32 selects;	  /* the origin of what it has chosen without a branch */
	u32 frame_result; /* the origin of what its function went on to return */
};

struct analysis {
	struct kernel *kernel;
	s64 error;	/* negative */
	bool any_error; /* every other error counts as the same result */
	VECTOR(struct executed) trail;
	const struct insn *origin; /* the load of the result */
};

static u32 origin_in(const struct holders *holders, int home)
{
	for (size_t i = 0; i < MAX_HOLDERS; i++)
		if (holders->at[i].origin && holders->at[i].home == home)
			return holders->at[i].origin;
	return 0;
}

static void overwrite(struct holders *holders, u16 registers, int home, u32 origin)
{
	for (size_t i = 0; i < MAX_HOLDERS; i++) {
		int held = holders->at[i].home;

		if (held == home || (held < NR_REGISTERS && (registers & 1 << held)))
			holders->at[i].home = holders->at[i].origin = 0;
	}
	for (size_t i = 0; i < MAX_HOLDERS && home != HOME_NONE && origin; i++) {
		if (!holders->at[i].origin) {
			holders->at[i].home = home;
			holders->at[i].origin = origin;
			break;
		}
	}
}

/* A call counts as all that the callee does. A conditional move is taken to choose the error. */
static void execute(const struct analysis *analysis, struct holders *holders,
		    const struct insn *insn, u32 new_origin)
{
	u32 origin = origin_in(holders, insn->source);
	bool is_call = insn->branch.flow == FLOW_CALL;

	if (insn->is_load &&
	    (analysis->any_error ? is_error(insn->constant) : insn->constant == analysis->error))
		origin = new_origin;
	else if (insn->is_select && !origin)
		origin = origin_in(holders, insn->dest);
	if (insn->sets_flags || is_call)
		holders->is_tested = origin_in(holders, insn->tested);
	overwrite(holders, is_call ? CALLER_SAVED : insn->clobbers, insn->dest, origin);
}

static void add_to_trail(struct analysis *analysis, const struct insn *insn, u64 next, size_t step)
{
	*vector_add(&analysis->trail) = (struct executed){ *insn, next, step };
}

/*
 * Adds the instructions from @addr up to the one at @end, or up to the return if that is 0. With
 * @has_all_branches false, the LBR has left out calls and jumps.
 */
static bool add_run(struct analysis *analysis, u64 addr, u64 end, size_t step,
		    bool has_all_branches)
{
	u64 start = addr;
	struct insn insn;

	for (size_t i = 0; i < MAX_RUN && addr != end; i++) {
		enum flow flow;

		if (!kernel_same_function(analysis->kernel, start, addr) ||
		    !insn_decode(analysis->kernel, addr, &insn))
			return false;
		flow = insn.branch.flow;
		addr += insn.size;
		if (flow == FLOW_RETURN)
			return !end;
		if (flow == FLOW_JUMP && !has_all_branches &&
		    kernel_same_function(analysis->kernel, insn.addr, insn.branch.target))
			addr = insn.branch.target;
		else if (flow != FLOW_NEXT && flow != FLOW_COND &&
			 (flow != FLOW_CALL || has_all_branches))
			return false;
		add_to_trail(analysis, &insn, addr, step);
	}
	return addr == end;
}

static bool add_step(struct analysis *analysis, const struct step *step, size_t index)
{
	u64 to = step->to->addr;
	struct insn insn;

	if (!insn_decode(analysis->kernel, step->from->addr, &insn))
		return false;
	if (is_fused(analysis->kernel, &insn, to)) {
		add_to_trail(analysis, &insn, insn.addr + insn.size, index);
		if (!insn_decode(analysis->kernel, insn.addr + insn.size, &insn))
			return false;
	}
	if (insn.branch.flow == FLOW_NEXT || insn.branch.flow > FLOW_RETURN ||
	    (insn.branch.target && insn.branch.target != to))
		return false;
	add_to_trail(analysis, &insn, to, index);
	return true;
}

/* Lists the instructions that ran, as far back as there is no gap such as an interrupt. */
static bool build_trail(struct analysis *analysis, const struct path *path, const struct hit *hit,
			bool has_all_branches)
{
	u64 addr = 0;

	for (size_t i = 0; i < path->len; i++) {
		const struct step *step = &path->steps[i];

		if (!has_all_branches &&
		    (!kernel_same_function(analysis->kernel, step->from->addr, hit->site->addr) ||
		     (step->flow != FLOW_COND && step->flow != FLOW_NEXT)))
			continue;
		if (!addr || !add_run(analysis, addr, step->from->addr, i, has_all_branches))
			analysis->trail.len = 0;
		if (!add_step(analysis, step, i))
			analysis->trail.len = 0;
		addr = step->to->addr;
	}
	return addr && add_run(analysis, addr, 0, path->len, has_all_branches);
}

/*
 * "x ? 0 : -EINVAL" often becomes sbb and and. Turns the instruction that completes the error
 * into a load of it, and notes which one chose it if the other value counts as another result.
 */
static void fold_formulas(struct analysis *analysis)
{
	struct executed *chooser = NULL;
	int home = HOME_NONE;
	u32 values[2] = { 0 };

	for (size_t i = 0; i < analysis->trail.len; i++) {
		struct executed *it = &analysis->trail.at[i];
		struct insn *insn = &it->insn;

		it->selects = 0;
		if (insn->flag_value) {
			chooser = it;
			values[0] = 0;
			values[1] = insn->flag_value;
		} else if (chooser && insn->formula.input == home) {
			for (size_t j = 0; j < ARRAY_SIZE(values); j++)
				values[j] =
					(values[j] * insn->formula.scale + insn->formula.addend) &
					insn->formula.mask;
		} else {
			if (chooser &&
			    (insn->branch.flow != FLOW_NEXT || (insn->clobbers & 1 << home)))
				chooser = NULL;
			continue;
		}
		home = insn->dest;
		if (home == HOME_NONE || home >= NR_REGISTERS) {
			chooser = NULL;
		} else if ((s32)values[0] == analysis->error || (s32)values[1] == analysis->error) {
			bool always_fails = is_error((s32)values[0]) && is_error((s32)values[1]);

			insn->is_load = true;
			insn->constant = analysis->error;
			chooser->selects = analysis->any_error && always_fails ? 0 : i + 1;
		}
	}
}

/* Notes, for the instructions of the function that returns at @end, what it returns. */
static void end_frame(struct analysis *analysis, size_t start, size_t end, u32 origin)
{
	for (size_t i = start; i < end; i++)
		if (!analysis->trail.at[i].frame_result)
			analysis->trail.at[i].frame_result = origin ? origin : ~0U;
}

/* Returns the origin of the result, or 0 if that isn't a constant on the trail. */
static u32 follow_error(struct analysis *analysis)
{
	size_t calls[LBRCAP_MAX_DEPTH], depth = 0;
	struct holders now = { { { 0 } } };

	for (size_t i = 0; i < analysis->trail.len; i++) {
		struct executed *it = &analysis->trail.at[i];
		const struct insn *insn = &it->insn;
		u32 result = origin_in(&now, HOME_RAX);

		it->before = now;
		it->frame_result = 0;
		if (insn->branch.flow == FLOW_CALL && it->next != insn->addr + insn->size) {
			calls[depth++] = i;
			memset(&now, 0, sizeof(now));
		} else if (insn->branch.flow == FLOW_RETURN) {
			end_frame(analysis, depth ? calls[depth - 1] + 1 : 0, i + 1, result);
			memset(&now, 0, sizeof(now));
			if (depth)
				now = analysis->trail.at[calls[--depth]].before;
			now.is_tested = false;
			overwrite(&now, CALLER_SAVED, HOME_RAX, result);
		} else {
			execute(analysis, &now, insn, i + 1);
			if (insn->is_select && !(origin_in(&it->before, insn->source) &&
						 origin_in(&it->before, insn->dest)))
				it->selects = origin_in(&now, insn->dest);
		}
	}
	end_frame(analysis, depth ? calls[depth - 1] + 1 : 0, analysis->trail.len,
		  origin_in(&now, HOME_RAX));
	return origin_in(&now, HOME_RAX);
}

struct exploration {
	VECTOR(struct way {
		u64 addr;
		struct holders holders;
	})
	ways;
	struct table seen;
};

static void add_way(struct exploration *exploration, u64 addr, const struct holders *holders)
{
	u64 homes = holders->is_tested;

	for (size_t i = 0; i < MAX_HOLDERS; i++)
		if (holders->at[i].origin)
			homes += hash_mix(1, holders->at[i].home + 2);
	if (table_mark(&exploration->seen, hash_mix(homes, addr)))
		*vector_add(&exploration->ways) = (struct way){ addr, *holders };
}

/* Where a branch on the error's own value goes: the same way as on the trail. 0 if not on it. */
static u64 known_way(const struct analysis *analysis, u64 addr)
{
	for (size_t i = analysis->trail.len; i--;)
		if (analysis->trail.at[i].insn.addr == addr &&
		    analysis->trail.at[i].before.is_tested)
			return analysis->trail.at[i].next;
	return 0;
}

enum answer {
	SAME_RESULT,
	MAY_DIFFER,
	UNREADABLE,
};

static enum answer explore_insn(const struct analysis *analysis, struct exploration *exploration,
				struct way way, u64 function)
{
	struct insn insn;
	u64 known;

	if (!kernel_same_function(analysis->kernel, way.addr, function))
		return MAY_DIFFER; /* a tail call or an indirect jump */
	if (!insn_decode(analysis->kernel, way.addr, &insn))
		return UNREADABLE;
	if (insn.addr == analysis->origin->addr)
		insn = *analysis->origin;
	if (insn.is_select && !way.holders.is_tested &&
	    !(origin_in(&way.holders, insn.source) && origin_in(&way.holders, insn.dest)))
		overwrite(&way.holders, 0, insn.dest, 0);
	else
		execute(analysis, &way.holders, &insn, 1);

	switch (insn.branch.flow) {
	case FLOW_RETURN:
		return origin_in(&way.holders, HOME_RAX) ? SAME_RESULT : MAY_DIFFER;
	case FLOW_JUMP:
		add_way(exploration, insn.branch.target, &way.holders);
		break;
	case FLOW_COND:
		known = way.holders.is_tested ? known_way(analysis, way.addr) : 0;
		add_way(exploration, known ? known : insn.branch.target, &way.holders);
		add_way(exploration, known ? known : way.addr + insn.size, &way.holders);
		break;
	case FLOW_CALL:
	case FLOW_NEXT:
		if (kernel_role(analysis->kernel, insn.branch.target) != ROLE_NO_RETURN)
			add_way(exploration, way.addr + insn.size, &way.holders);
		break;
	default: /* a warning or a crash is no other result */
		break;
	}
	return SAME_RESULT;
}

/* Follows every way from the side of this branch that the trail didn't take. */
static enum answer explore(const struct analysis *analysis, const struct executed *branch)
{
	const struct insn *insn = &branch->insn;
	struct exploration exploration = { { 0 } };
	enum answer answer = SAME_RESULT;

	add_way(&exploration,
		branch->next == insn->branch.target ? insn->addr + insn->size : insn->branch.target,
		&branch->before);
	while (answer == SAME_RESULT && exploration.ways.len) {
		answer = explore_insn(analysis, &exploration,
				      exploration.ways.at[--exploration.ways.len], insn->addr);
		if (exploration.seen.len > MAX_EXPLORED)
			answer = MAY_DIFFER;
	}
	table_clear(&exploration.seen, NULL);
	free(exploration.ways.at);
	return answer;
}

static const struct executed *find_check(struct analysis *analysis, bool any_error)
{
	u32 origin;

	analysis->any_error = any_error;
	fold_formulas(analysis);
	origin = follow_error(analysis);
	if (!origin || analysis->trail.at[origin - 1].insn.constant != analysis->error)
		return NULL;
	analysis->origin = &analysis->trail.at[origin - 1].insn;
	for (size_t i = analysis->trail.len; i--;) {
		const struct executed *it = &analysis->trail.at[i];
		enum flow flow = it->insn.branch.flow;
		enum answer answer = SAME_RESULT;

		if (it->frame_result != origin)
			continue;
		/* A switch's table, or the choice of a callback that can only fail. */
		if ((flow == FLOW_JUMP || (flow == FLOW_CALL && i + 1 < origin)) &&
		    !it->insn.branch.target && it->next != it->insn.addr + it->insn.size &&
		    (flow == FLOW_JUMP || it[1].frame_result == origin))
			return it;
		if (it->before.is_tested)
			continue;
		if (it->selects == origin)
			return it;
		if (flow == FLOW_COND)
			answer = explore(analysis, it);
		if (answer != SAME_RESULT)
			return answer == MAY_DIFFER ? it : NULL;
	}
	return NULL;
}

struct decision decide_by_value(const struct path *path, const struct hit *hit,
				const struct trace *trace, struct places *places)
{
	struct analysis analysis = { places->kernel, -(s64)hit_result(hit).error };
	struct decision decision = { UNDECIDED };
	const struct executed *check = NULL;
	bool is_built = (trace->branch & (BRANCH_ANY | BRANCH_COND)) &&
			build_trail(&analysis, path, hit, trace->branch & BRANCH_ANY);

	if (is_built)
		check = find_check(&analysis, true);
	if (!check && is_built)
		check = find_check(&analysis, false);
	if (check) {
		decision = (struct decision){ TAKEN, places_get(places, check->insn.addr), NULL,
					      check->step };
		if (check->insn.branch.flow == FLOW_NEXT)
			decision.outcome = SELECTED;
		else if (check->next == check->insn.addr + check->insn.size)
			decision.outcome = NOT_TAKEN;
		else
			decision.to = path->steps[check->step].to;
	}
	free(analysis.trail.at);
	return decision;
}
