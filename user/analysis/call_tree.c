// SPDX-License-Identifier: GPL-2.0
#include "analysis/call_tree.h"

static void note_use(u8 *sizes, const struct replay *replay, const struct input *input, u8 size)
{
	if (input->maker != NO_MAKER &&
	    replay->walk.at[input->maker].insn->branch.flow == FLOW_RETURN)
		sizes[input->maker] = MAX(sizes[input->maker], size);
}

/* For each return in the walk, how many bytes of its result were read afterwards. */
static u8 *find_uses(const struct replay *replay)
{
	u8 *sizes = xzalloc(replay->walk.len + 1);

	for (size_t i = replay->walk.len; i--;) {
		const struct insn *insn = replay->walk.at[i].insn;
		const struct fact *fact = &replay->facts.at[i];

		if (insn->branch.flow == FLOW_RETURN) {
			note_use(sizes, replay, &fact->source,
				 fact->call == NO_MAKER ? sizeof(u64) : sizes[i]);
		} else if (insn->operation != OP_PUSH &&
			   !(insn->operation == OP_XOR && has_one_register(insn))) {
			note_use(sizes, replay, &fact->source, insn->source.size);
			if (insn->operation >= OP_COMPARE && insn->operation <= OP_SHIFT_RIGHT)
				note_use(sizes, replay, &fact->dest, insn->dest.size);
		}
	}
	return sizes;
}

static struct tree_call call_ending_at(const struct replay *replay, const u8 *uses, u32 end)
{
	if (end == NO_MAKER)
		return (struct tree_call){ 0 };
	return (struct tree_call){
		.result = result_of_size(replay->facts.at[end].source.value,
					 !uses[end]		 ? RESULT_VOID :
					 uses[end] < sizeof(u64) ? uses[end] :
								   RESULT_UNKNOWN),
		.is_skipped = replay_is_skip(&replay->walk.at[end]),
	};
}

struct call_tree call_tree_of(const struct replay *replay, const struct kernel *kernel)
{
	AUTO_FREE VECTOR(unsigned int) depths = { 0 }; /* to go back to, at each return */
	AUTO_FREE u8 *uses = find_uses(replay);
	struct call_tree tree = { 0 };
	unsigned int depth = 0;

	for (size_t i = 0; i < replay->walk.len; i++) {
		const struct executed *it = &replay->walk.at[i];
		const struct fact *fact = &replay->facts.at[i];
		enum flow flow = it->insn->branch.flow;
		struct tree_call call;

		if (flow == FLOW_RETURN && depths.len) {
			depth = depths.at[--depths.len];
			continue;
		}
		if (enters_callee(it)) {
			*vector_add(&depths) = depth++;
			call = call_ending_at(replay, uses, fact->end);
		} else if (flow == FLOW_CALL) {
			*vector_add(&tree) = (struct tree_call){ 0, depth + 1, .is_skipped = true };
			continue;
		} else if ((flow == FLOW_JUMP || flow == FLOW_COND) &&
			   it->next != insn_end(it->insn) &&
			   !kernel_same_function(kernel, it->insn->addr, it->next)) {
			depth++;
			call = call_ending_at(replay, uses,
					      fact->call == NO_MAKER ?
						      NO_MAKER :
						      replay->facts.at[fact->call].end);
		} else {
			continue;
		}
		call.function = it->next;
		call.depth = depth;
		*vector_add(&tree) = call;
	}
	return tree;
}
