// SPDX-License-Identifier: GPL-2.0
#include "analysis/replay.h"
#include "model/stepped.h"

#define WORD	   8
#define MAX_STACK  (32 << 10) /* of a task, in bytes */
#define MAX_STRING (8 << 10)  /* the module skips a longer string instruction */

static const struct insn skip = { .branch.flow = FLOW_RETURN, .operation = OP_NONE };
static const struct operand result = { OPERAND_REGISTER, WORD, .reg = REG_RESULT };

struct open_call {
	u32 index;
	u64 slot; /* of its return address */
	u64 return_address;
	u32 makers[NR_REGISTERS];
};

struct player {
	struct replay *replay;
	struct kernel *kernel;
	struct stepped path;
	u64 registers[NR_REGISTERS]; /* before the instruction in hand */
	u32 makers[NR_REGISTERS];
	u32 flags_maker;
	struct shadow memory;
	VECTOR(struct open_call) calls; /* the first stands for that of the stepped function */
};

bool replay_is_skip(const struct executed *it)
{
	return it->insn == &skip;
}

static u64 truncated(u64 value, unsigned int size)
{
	return size && size < WORD ? value & ((1ULL << 8 * size) - 1) : value;
}

static u64 address_of(const struct player *player, const struct operand *operand)
{
	const u64 *registers = player->registers;

	return operand->number + (operand->reg == NO_REGISTER ? 0 : registers[operand->reg]) +
	       (operand->index == NO_REGISTER ? 0 : registers[operand->index] * operand->scale);
}

static struct input input_of(const struct player *player, const struct operand *operand)
{
	u64 addr = operand->kind == OPERAND_MEMORY ? address_of(player, operand) : 0;

	if (operand->kind == OPERAND_REGISTER)
		return (struct input){ truncated(player->registers[operand->reg], operand->size),
				       player->makers[operand->reg], true };
	if (operand->kind == OPERAND_NUMBER)
		return (struct input){ operand->number, NO_MAKER, true };
	/* Others may have written anywhere but on our stack. */
	if (addr - player->registers[REG_STACK] < MAX_STACK)
		return shadow_load(&player->memory, addr, operand->size);
	return (struct input){ 0, NO_MAKER };
}

/* What a register has been given shows what was in memory, and so whether a store is its source. */
static struct input loaded(const struct player *player, u64 given, u64 addr, unsigned int size)
{
	u64 value = truncated(given, size);
	struct input stored = shadow_load(&player->memory, addr, size);

	return (struct input){ value,
			       !stored.is_known || stored.value == value ? stored.maker : NO_MAKER,
			       true };
}

static struct fact *add(struct player *player, const struct insn *insn, u64 next)
{
	struct fact *fact = vector_add(&player->replay->facts);

	*vector_add(&player->replay->walk) = (struct executed){ insn, next };
	*fact = (struct fact){ { 0, NO_MAKER },
			       { 0, NO_MAKER },
			       player->flags_maker,
			       vector_last(&player->calls).index,
			       NO_MAKER };
	return fact;
}

static u32 last_index(const struct player *player)
{
	return player->replay->walk.len - 1;
}

static void note_memory(struct player *player, const struct insn *insn, struct fact *fact,
			const u64 *after)
{
	bool is_copy = insn->operation == OP_MOVE || insn->operation == OP_MOVE_SIGNED;
	struct input stored = { fact->source.value, last_index(player), fact->source.is_known };
	u64 sp = player->registers[REG_STACK],
	    length = after[REG_DEST] - player->registers[REG_DEST];

	if (insn->operation == OP_PUSH) {
		shadow_store(&player->memory, sp - WORD, WORD, stored);
	} else if (insn->dest.kind == OPERAND_MEMORY && insn->operation != OP_NONE &&
		   (insn->operation < OP_COMPARE || insn->operation > OP_TEST_BIT)) {
		stored.is_known &= is_copy;
		stored.value = truncated(stored.value, insn->dest.size);
		shadow_store(&player->memory, address_of(player, &insn->dest), insn->dest.size,
			     stored);
		if (insn->operation == OP_OTHER && length <= MAX_STRING)
			shadow_forget(&player->memory, player->registers[REG_DEST], length);
	} else if (insn->dest.kind == OPERAND_REGISTER) {
		if (insn->operation == OP_POP)
			fact->source = loaded(player, after[insn->dest.reg], sp, WORD);
		else if (is_copy && insn->source.kind == OPERAND_MEMORY)
			fact->source = loaded(player, after[insn->dest.reg],
					      address_of(player, &insn->source), insn->source.size);
		else if (is_copy && insn->source.kind == OPERAND_GLOBAL)
			fact->source = loaded(player, after[insn->dest.reg], 0, insn->source.size);
	}
}

/* Makes the last instruction the maker of the registers that are @written, or have changed. */
static void take_registers(struct player *player, const u64 *after, u16 written)
{
	for (int reg = 0; reg < NR_REGISTERS; reg++) {
		if (written & 1 << reg || after[reg] != player->registers[reg])
			player->makers[reg] = last_index(player);
		player->registers[reg] = after[reg];
	}
	player->makers[REG_STACK] = NO_MAKER; /* or it would pass for the result of each return */
}

static enum truth condition_of(const struct insn *insn, u8 flags)
{
	const struct flags known = { .are_known = true,
				     .carry = flags & LBRCAP_STEP_CARRY,
				     .zero = flags & LBRCAP_STEP_ZERO,
				     .sign = flags & LBRCAP_STEP_SIGN,
				     .overflow = flags & LBRCAP_STEP_OVERFLOW };

	return flags_condition(&known, insn);
}

/* An instruction that goes on to @next. With @has_entry, the path's last entry is its own. */
static struct fact *execute(struct player *player, const struct insn *insn, u64 next,
			    bool has_entry)
{
	struct fact *fact = add(player, insn, next);
	u64 unchanged[NR_REGISTERS];
	const u64 *after = has_entry ? player->path.registers : unchanged;

	if (!has_entry)
		memcpy(unchanged, player->registers, sizeof(unchanged));
	if (insn->operation != OP_NONE) {
		fact->dest = input_of(player, &insn->dest);
		if (insn->operation != OP_ADDRESS)
			fact->source = input_of(player, &insn->source);
		else if (insn->source.kind == OPERAND_MEMORY && insn->source.reg != NO_REGISTER)
			fact->source.maker = player->makers[insn->source.reg];
		note_memory(player, insn, fact, after);
	}
	if (insn->branch.flow == FLOW_COND)
		fact->condition = next == insn_end(insn) ? IS_FALSE : IS_TRUE;
	else if (insn_is_fork(insn) && has_entry)
		fact->condition = condition_of(insn, player->path.flags);
	if (insn->sets_flags)
		player->flags_maker = last_index(player);
	take_registers(player, after, insn->branch.flow == FLOW_NEXT ? insn->clobbers : 0);
	return fact;
}

static bool is_ordinary_code(const struct player *player, u64 addr)
{
	const struct insn *insn = insn_at(player->kernel, addr);

	return insn && !is_thunk(insn->role);
}

/*
 * Reads on until the path is in ordinary code, with the stack pointer no lower than @floor. If it
 * is just that, the path also has to be at @expected, unless that is 0.
 */
static bool pass_detour(struct player *player, u64 floor, u64 expected)
{
	struct stepped *path = &player->path;

	while (!(path->flags & LBRCAP_STEP_JUMPED) || path->registers[REG_STACK] < floor ||
	       !is_ordinary_code(player, path->position) ||
	       (expected && path->registers[REG_STACK] == floor && path->position != expected))
		if (!stepped_next(path))
			return false;
	return true;
}

/* Ends the innermost call with the walk's last instruction, a return. */
static void close_call(struct player *player)
{
	const struct open_call *call = &player->calls.at[--player->calls.len];
	u32 index = last_index(player), maker = player->makers[REG_RESULT];

	vector_last(&player->replay->facts).source = input_of(player, &result);
	vector_last(&player->replay->walk).next = call->return_address;
	if (call->index == NO_MAKER)
		return;
	player->replay->facts.at[call->index].end = index;
	if (maker != NO_MAKER && maker > call->index)
		player->makers[REG_RESULT] = index;
}

/* The registers that a callee has to keep are as they were, whatever else it has done. */
static void close_skipped_calls(struct player *player)
{
	while (player->calls.len &&
	       vector_last(&player->calls).slot < player->path.registers[REG_STACK]) {
		const struct open_call *call = &vector_last(&player->calls);

		add(player, &skip, 0);
		for (int reg = 0; reg < NR_REGISTERS; reg++) {
			player->registers[reg] = player->path.registers[reg];
			if (CALLER_SAVED & 1 << reg)
				player->makers[reg] = last_index(player);
			else
				player->makers[reg] = call->makers[reg];
		}
		player->flags_maker = last_index(player);
		close_call(player);
		vector_last(&player->replay->facts).source.maker = NO_MAKER;
	}
}

/* A kretprobe's trampoline may come between a return and the caller. */
static bool pass_return(struct player *player, u64 sp)
{
	size_t depth = player->calls.len;

	while (depth > 1 && player->calls.at[depth - 2].slot < sp)
		depth--;
	if (player->calls.at[depth - 1].slot >= sp) /* not from any call that we know of */
		return false;
	if (depth > 1)
		return pass_detour(player, sp, player->calls.at[depth - 1].return_address);
	while (stepped_next(&player->path))
		;
	return player->path.registers[REG_STACK] > player->calls.at[0].slot;
}

static bool take_call(struct player *player, const struct insn *insn)
{
	u64 sp = player->registers[REG_STACK];
	struct open_call call = { last_index(player) + 1, sp - WORD, insn_end(insn) };

	if (insn->is_hook) /* which keeps every register, and with a live patch goes elsewhere */
		return pass_detour(player, sp, 0);
	if (!pass_detour(player, call.slot, 0))
		return false;
	execute(player, insn, player->path.position, true);
	if (player->registers[REG_STACK] > call.slot) { /* it was unknown code, and has returned */
		vector_last(&player->replay->walk).next = insn_end(insn);
		player->makers[REG_RESULT] = last_index(player);
	} else if (player->path.position != insn_end(insn)) {
		memcpy(call.makers, player->makers, sizeof(call.makers));
		*vector_add(&player->calls) = call;
	}
	return true;
}

/* The path's last entry, which has jumped. Returns false if the path ends on the way. */
static bool take_jump(struct player *player, const struct insn *insn)
{
	enum flow flow = insn->branch.flow;
	u64 sp = player->registers[REG_STACK];

	if (player->path.flags & LBRCAP_STEP_SKIPPED) {
		if (!pass_return(player, player->path.registers[REG_STACK]))
			return false;
	} else if (flow == FLOW_CALL) {
		if (!take_call(player, insn))
			return false;
	} else if (flow == FLOW_RETURN) {
		if (!pass_return(player, sp + WORD))
			return false;
		execute(player, insn, 0, true);
		close_call(player);
	} else {
		/* After a fault, the unseen instruction may have been a push. */
		if (!pass_detour(player, flow == FLOW_JUMP ? sp : 0, 0))
			return false;
		execute(player, insn, player->path.position, true)->has_faulted =
			flow == FLOW_NEXT && !insn->is_nop;
	}
	close_skipped_calls(player);
	return true;
}

/*
 * The instructions from @start up to the path's last entry. A jump or a call among them has been
 * patched in since they ran. NULL if they can't be decoded.
 */
static const struct insn *take_run(struct player *player, u64 start)
{
	const struct insn *insn = insn_at(player->kernel, start);

	for (; insn && insn->addr < player->path.addr;
	     insn = insn_at(player->kernel, insn_end(insn)))
		if (insn->branch.flow == FLOW_NEXT || insn->branch.flow == FLOW_COND)
			execute(player, insn, insn_end(insn), false);
	return insn && insn->addr == player->path.addr ? insn : NULL;
}

static void play(struct player *player)
{
	u64 start = player->path.position;
	const struct insn *insn;

	while (player->calls.len && stepped_next(&player->path) &&
	       (insn = take_run(player, start))) {
		if (!(player->path.flags & LBRCAP_STEP_JUMPED)) {
			execute(player, insn, insn_end(insn), true);
			start = insn_end(insn);
		} else if (take_jump(player, insn)) {
			start = player->path.position;
		} else {
			break;
		}
	}
}

void replay_hit(struct replay *replay, struct kernel *kernel, const struct hit *hit)
{
	struct player player = { replay, kernel, .flags_maker = NO_MAKER };

	*replay = (struct replay){ { 0 } };
	if (!stepped_begin(&player.path, hit))
		return;
	memcpy(player.registers, player.path.registers, sizeof(player.registers));
	memset(player.makers, 0xff, sizeof(player.makers));
	*vector_add(&player.calls) = (struct open_call){ NO_MAKER, player.registers[REG_STACK] };
	play(&player);
	replay->is_whole = !player.calls.len;
	shadow_free(&player.memory);
	free(player.calls.at);
}

void replay_free(struct replay *replay)
{
	free(replay->walk.at);
	free(replay->facts.at);
}

struct lbrcap_branch *stepped_branches(const struct kernel *kernel, const struct hit *hit,
				       size_t *count)
{
	VECTOR(struct lbrcap_branch) all = { 0 };
	struct stepped path;

	for (bool has_more = stepped_begin(&path, hit); has_more && stepped_next(&path);)
		if (path.flags & LBRCAP_STEP_JUMPED)
			*vector_add(&all) = (struct lbrcap_branch){
				path.addr, path.position,
				.flags = path.flags & LBRCAP_STEP_SKIPPED ? BRANCH_SKIPPED : 0
			};
	if (all.len && !hit->stepping.stop && !vector_last(&all).flags) {
		all.len--;
		while (all.len && kernel_role(kernel, vector_last(&all).to) == ROLE_RETURN_THUNK)
			all.len--;
	}
	for (size_t i = 0; i < all.len / 2; i++) {
		struct lbrcap_branch swapped = all.at[i];

		all.at[i] = all.at[all.len - 1 - i];
		all.at[all.len - 1 - i] = swapped;
	}
	*count = all.len;
	return all.at;
}
