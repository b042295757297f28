// SPDX-License-Identifier: GPL-2.0
#include "analysis/cfg.h"
#include "analysis/machine.h"

#define WORD 8

/* One instruction, while it runs. */
struct execution {
	struct machine *machine;
	const struct insn *insn;
	u32 origin;
};

static u64 truncated(u64 number, unsigned int size)
{
	return size < WORD ? number & ((1ULL << 8 * size) - 1) : number;
}

static bool sign_of(u64 number, unsigned int size)
{
	return size && size <= WORD && (number >> (8 * size - 1) & 1);
}

static struct value constant(u64 number, u32 origin)
{
	return (struct value){ (s64)number, origin, WORD, .is_constant = true };
}

static struct value unknown(u32 origin)
{
	return (struct value){ 0, origin, WORD };
}

static struct value derived(struct value from)
{
	return (struct value){ 0, from.origin, WORD, false, true, from.may_be_wanted };
}

static struct value narrowed(struct value value, unsigned int size)
{
	if (value.is_constant && value.size < size)
		return derived(value);
	if (value.is_constant)
		value.number = (s64)truncated(value.number, size);
	value.size = MIN(value.size, size);
	return value;
}

static bool may_be_wanted(const struct machine *machine, const struct value *value)
{
	return value->may_be_wanted || value_is(value, machine->wanted);
}

bool machine_may_hold(const struct machine *machine, u16 registers)
{
	for (int reg = 0; reg < NR_REGISTERS; reg++)
		if ((registers & 1 << reg) && may_be_wanted(machine, &machine->registers[reg]))
			return true;
	return false;
}

void machine_start(struct machine *machine, struct kernel *kernel, s32 wanted)
{
	*machine = (struct machine){ kernel, wanted };
	for (int reg = 0; reg < NR_REGISTERS; reg++)
		machine->registers[reg] = unknown(REGISTER_ORIGIN(reg));
}

/* Memory */

static void drop_slot(struct machine *machine, size_t i)
{
	memmove(&machine->slots[i], &machine->slots[i + 1],
		(--machine->nr_slots - i) * sizeof(*machine->slots));
}

static void lose_slot(struct machine *machine, size_t i)
{
	machine->has_lost |= may_be_wanted(machine, &machine->slots[i].value);
	drop_slot(machine, i);
}

/* After a call, or a store through a pointer: only the slots at @base are known to be apart. */
static void lose_reachable_slots(struct machine *machine, u32 base)
{
	for (size_t i = machine->nr_slots; i--;)
		if (!machine->slots[i].is_private && machine->slots[i].base != base)
			lose_slot(machine, i);
}

/* The slot that an operand stands for. Its base is NO_ORIGIN if the address is unknown. */
static struct slot locate(const struct machine *machine, const struct operand *operand)
{
	const struct value *base;

	if (operand->kind != OPERAND_MEMORY || operand->reg == NO_REGISTER ||
	    operand->index != NO_REGISTER)
		return (struct slot){ NO_ORIGIN };
	base = &machine->registers[operand->reg];
	if (base->is_constant || base->is_derived || base->size != WORD)
		return (struct slot){ NO_ORIGIN };
	return (struct slot){ base->origin, operand->size,
			      .offset = (s64)((u64)base->number + operand->number) };
}

static struct value load(const struct execution *exec, struct slot from)
{
	const struct machine *machine = exec->machine;
	struct value value = unknown(exec->origin);

	for (size_t i = 0; from.base && i < machine->nr_slots; i++) {
		const struct slot *slot = &machine->slots[i];

		if (slot->base == from.base && slot->offset == from.offset)
			return narrowed(slot->value, from.size);
	}
	value.may_be_wanted = machine->has_lost;
	return value;
}

static void store(struct machine *machine, struct slot to, struct value value)
{
	if (!to.is_private)
		lose_reachable_slots(machine, to.base);
	if (!to.base) {
		machine->has_lost |= may_be_wanted(machine, &value);
		return;
	}
	for (size_t i = machine->nr_slots; i--;) {
		const struct slot *slot = &machine->slots[i];

		if (slot->base == to.base && ((u64)slot->offset - to.offset < to.size ||
					      (u64)to.offset - slot->offset < slot->size))
			drop_slot(machine, i);
	}
	if (machine->nr_slots == MAX_SLOTS)
		lose_slot(machine, 0);
	to.value = narrowed(value, to.size);
	machine->slots[machine->nr_slots++] = to;
}

/* Operands */

static struct value get(const struct execution *exec, const struct operand *operand)
{
	switch (operand->kind) {
	case OPERAND_REGISTER:
		return narrowed(exec->machine->registers[operand->reg], operand->size);
	case OPERAND_NUMBER:
		return constant(operand->number, exec->origin);
	case OPERAND_MEMORY:
	case OPERAND_GLOBAL:
		return load(exec, locate(exec->machine, operand));
	default:
		return unknown(exec->origin);
	}
}

/* A write of 32 bits clears the upper half, and a narrower one keeps the rest. */
static void put_register(struct value *reg, struct value value, unsigned int size)
{
	value = narrowed(value, size);
	if (value.is_constant && size == 4) {
		value.size = WORD;
	} else if (value.is_constant && size < 4 && reg->is_constant && reg->size > size) {
		value.number |= reg->number ^ (s64)truncated(reg->number, size);
		value.size = reg->size;
	}
	*reg = value;
}

static void clobber(const struct execution *exec, u16 registers, struct value value)
{
	for (int reg = 0; registers >> reg; reg++)
		if (registers & 1 << reg)
			exec->machine->registers[reg] = value;
}

static void put(const struct execution *exec, struct value value)
{
	const struct operand *dest = &exec->insn->dest;
	struct machine *machine = exec->machine;
	struct slot slot = locate(machine, dest);

	switch (dest->kind) {
	case OPERAND_REGISTER:
		put_register(&machine->registers[dest->reg], value, dest->size);
		break;
	case OPERAND_MEMORY:
		slot.is_private = (dest->reg == REG_STACK || dest->reg == REG_FRAME) &&
				  cfg_is_private(cfg_of(machine->kernel, exec->insn), dest);
		store(machine, slot, value);
		break;
	case OPERAND_GLOBAL:
		machine->has_lost |= may_be_wanted(machine, &value);
		break;
	default:
		clobber(exec, exec->insn->clobbers, derived(unknown(exec->origin)));
	}
}

/* Operations */

static u64 calculate(enum operation operation, u64 a, u64 b, unsigned int size)
{
	switch (operation) {
	case OP_ADD:
		return a + b;
	case OP_COMPARE:
	case OP_SUBTRACT:
		return a - b;
	case OP_TEST:
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_NEGATE:
		return -a;
	case OP_NOT:
		return ~a;
	case OP_SHIFT_LEFT:
		return a << (b & (size == WORD ? 63 : 31));
	default:
		return a >> (b & (size == WORD ? 63 : 31));
	}
}

/* The result has the origin of its one unknown input, if there is just one. */
static struct value combine(const struct execution *exec, enum operation operation, struct value a,
			    struct value b)
{
	unsigned int size = exec->insn->dest.size;
	struct value result;

	if (a.is_constant && b.is_constant)
		return constant(calculate(operation, a.number, b.number, size),
				a.origin == exec->origin ? b.origin : a.origin);
	if (operation == OP_OR && b.is_constant && !truncated(~b.number, size))
		return b; /* the short way to load -1, which is -EPERM */
	if (b.is_constant && size == WORD && a.size == WORD && !a.is_derived &&
	    (operation == OP_ADD || operation == OP_SUBTRACT)) {
		a.number = (s64)calculate(operation, a.number, b.number, size);
		return a;
	}
	result = derived(a.is_constant ? b : a);
	if (!a.is_constant && !b.is_constant && a.origin != b.origin)
		result.origin = exec->origin;
	result.may_be_wanted = may_be_wanted(exec->machine, &a) || may_be_wanted(exec->machine, &b);
	return result;
}

static void set_flags(const struct execution *exec, struct value a, struct value b)
{
	enum operation operation = exec->insn->operation;
	struct flags *flags = &exec->machine->flags;
	unsigned int size = exec->insn->dest.size;
	u64 x = truncated(a.number, size), y = truncated(b.number, size), result;

	*flags = (struct flags){ exec->insn, exec->origin, { a, b } };
	if (!a.is_constant || !b.is_constant || operation < OP_COMPARE || operation > OP_XOR ||
	    operation == OP_TEST_BIT)
		return;
	result = truncated(calculate(operation, x, y, size), size);
	flags->are_known = true;
	flags->zero = !result;
	flags->sign = sign_of(result, size);
	if (operation == OP_ADD) {
		flags->carry = result < x;
		flags->overflow = sign_of(~(x ^ y) & (x ^ result), size);
	} else if (operation == OP_COMPARE || operation == OP_SUBTRACT) {
		flags->carry = x < y;
		flags->overflow = sign_of((x ^ y) & (x ^ result), size);
	}
}

/* As in "xor %eax,%eax" and "sbb %eax,%eax", where the register's value doesn't matter. */
static bool cancels_itself(const struct insn *insn)
{
	return has_one_register(insn) &&
	       (insn->operation == OP_XOR || insn->operation == OP_SUBTRACT ||
		insn->operation == OP_SUBTRACT_CARRY);
}

static void do_arithmetic(const struct execution *exec, enum truth carry)
{
	const struct insn *insn = exec->insn;
	enum operation operation = insn->operation;
	struct value a = constant(0, exec->origin), b = a, result;

	if (!cancels_itself(insn)) {
		a = get(exec, &insn->dest);
		if (operation != OP_NEGATE && operation != OP_NOT)
			b = get(exec, &insn->source);
	}
	if (insn->sets_flags)
		set_flags(exec, a, b);
	if (operation < OP_ADD)
		return;
	if (operation >= OP_ADD_CARRY) {
		operation = operation == OP_ADD_CARRY ? OP_ADD : OP_SUBTRACT;
		b = combine(exec, OP_ADD, b, constant(carry == IS_TRUE, exec->origin));
	}
	result = combine(exec, operation, a, b);
	/* An aligned stack pointer is no known distance from the old one, but a base of its own. */
	if (is_register(&insn->dest, REG_STACK) && result.is_derived)
		result = unknown(exec->origin);
	put(exec, insn_is_fork(insn) && !carry ? derived(unknown(exec->origin)) : result);
}

static struct value address_of(const struct execution *exec, const struct operand *operand)
{
	const struct value *registers = exec->machine->registers;
	struct value sum = constant(operand->number, exec->origin);

	if (operand->kind != OPERAND_MEMORY)
		return unknown(exec->origin);
	if (operand->index != NO_REGISTER) {
		struct value index = narrowed(registers[operand->index], exec->insn->dest.size);
		struct value shift = constant(__builtin_ctz(operand->scale), exec->origin);

		sum = combine(exec, OP_ADD, combine(exec, OP_SHIFT_LEFT, index, shift), sum);
	}
	if (operand->reg != NO_REGISTER)
		sum = combine(exec, OP_ADD,
			      narrowed(registers[operand->reg], exec->insn->dest.size), sum);
	return sum;
}

static void do_move(const struct execution *exec)
{
	const struct insn *insn = exec->insn;
	struct value value = get(exec, &insn->source);
	unsigned int size = insn->source.size;

	if (value.is_constant && insn->operation == OP_MOVE_SIGNED && sign_of(value.number, size))
		value.number |= (s64)~truncated(~0ULL, size);
	if (value.is_constant)
		value.size = WORD;
	put(exec, value);
}

static const struct operand stack_top = { OPERAND_MEMORY, WORD, 0, REG_STACK, NO_REGISTER };

static void move_stack(struct machine *machine, s64 bytes)
{
	machine->registers[REG_STACK].number =
		(s64)((u64)machine->registers[REG_STACK].number + bytes);
}

static void push(const struct execution *exec, struct value value)
{
	struct slot slot;

	move_stack(exec->machine, -WORD);
	slot = locate(exec->machine, &stack_top);
	slot.is_private = true;
	store(exec->machine, slot, value);
}

static struct value pop(const struct execution *exec)
{
	struct value value = load(exec, locate(exec->machine, &stack_top));

	/* Unless we saw the push, this is the caller's value, which is none of ours. */
	value.may_be_wanted &= value.origin != exec->origin;
	move_stack(exec->machine, WORD);
	return value;
}

/* What the known callee gives, if this is a call of it and that is the wanted value. */
static bool find_known_result(const struct execution *exec, struct value *result)
{
	const struct machine *machine = exec->machine;

	if (!machine->callee || !machine->callee->addr ||
	    machine->callee->addr != exec->insn->branch.target)
		return false;
	*result = constant(machine->wanted, exec->origin);
	for (int reg = 0; !machine->callee->always && reg < NR_REGISTERS; reg++) {
		*result = machine->registers[reg];
		if (ARGUMENT_REGISTERS & 1 << reg && value_is(result, machine->wanted))
			return true;
	}
	return machine->callee->always;
}

/*
 * A callee that is given the wanted value may return it. And some that are called from inline
 * assembly, as preempt_enable() does, keep the registers that the convention lets them spoil. One
 * with ftrace's hook is plain C, and has a result of its own.
 */
static void do_call(const struct execution *exec)
{
	struct value *registers = exec->machine->registers;
	bool may_return_it = machine_may_hold(exec->machine, ARGUMENT_REGISTERS) ||
			     (machine_may_hold(exec->machine, 1 << REG_RESULT) &&
			      !callee_is_plain_c(exec->machine->kernel, exec->insn->branch.target));
	struct value known;
	bool is_known = find_known_result(exec, &known);

	for (int reg = 0; reg < NR_REGISTERS; reg++) {
		bool may_keep_it = may_be_wanted(exec->machine, &registers[reg]);

		if (exec->insn->clobbers & 1 << reg) {
			registers[reg] = derived(unknown(exec->origin));
			registers[reg].may_be_wanted = may_keep_it;
		}
	}
	registers[REG_RESULT] = unknown(exec->origin);
	registers[REG_RESULT].may_be_wanted = may_return_it;
	if (is_known)
		registers[REG_RESULT] = known;
	exec->machine->flags = (struct flags){ exec->insn, exec->origin };
	lose_reachable_slots(exec->machine, NO_ORIGIN);
}

/* It may write memory beyond its operand, as "rep stos" does. */
static void do_other(const struct execution *exec)
{
	const struct insn *insn = exec->insn;
	struct value a = get(exec, &insn->dest), b = get(exec, &insn->source);
	struct value result = derived(unknown(exec->origin));

	result.may_be_wanted = may_be_wanted(exec->machine, &a) || may_be_wanted(exec->machine, &b);
	if (insn->sets_flags)
		exec->machine->flags = (struct flags){ insn, exec->origin, { a, b } };
	if (insn->dest.kind == OPERAND_MEMORY)
		put(exec, result);
	if (insn->dest.kind == OPERAND_MEMORY || insn->source.kind == OPERAND_MEMORY)
		lose_reachable_slots(exec->machine, NO_ORIGIN);
	clobber(exec, insn->clobbers & ~(1 << REG_STACK), result);
	if (insn->clobbers & 1 << REG_STACK) { /* pushf or popf: the slots can't be found again */
		while (exec->machine->nr_slots)
			lose_slot(exec->machine, 0);
		exec->machine->registers[REG_STACK] = unknown(exec->origin);
	}
}

void machine_execute(struct machine *machine, const struct insn *insn, u32 origin,
		     enum truth condition)
{
	const struct execution exec = { machine, insn, origin };

	switch (insn->operation) {
	case OP_NONE:
		if (insn->branch.flow == FLOW_CALL)
			do_call(&exec);
		else
			clobber(&exec, insn->clobbers, derived(unknown(origin)));
		break;
	case OP_OTHER:
		do_other(&exec);
		break;
	case OP_MOVE:
	case OP_MOVE_SIGNED:
		do_move(&exec);
		break;
	case OP_ADDRESS:
		put(&exec, address_of(&exec, &insn->source));
		break;
	case OP_PUSH:
		push(&exec, get(&exec, &insn->source));
		break;
	case OP_POP:
		put(&exec, pop(&exec));
		break;
	case OP_LEAVE:
		machine->registers[REG_STACK] = machine->registers[REG_FRAME];
		machine->registers[REG_FRAME] = pop(&exec);
		break;
	case OP_SELECT:
		put(&exec, condition ?
				   get(&exec, condition == IS_TRUE ? &insn->source : &insn->dest) :
				   derived(unknown(origin)));
		break;
	case OP_SET:
		put(&exec,
		    condition ? constant(condition == IS_TRUE, origin) : derived(unknown(origin)));
		break;
	default:
		do_arithmetic(&exec, condition);
	}
}

enum truth flags_condition(const struct flags *flags, const struct insn *fork)
{
	const bool holds[] = {
		[IF_OVERFLOW / 2] = flags->overflow,
		[IF_BELOW / 2] = flags->carry,
		[IF_EQUAL / 2] = flags->zero,
		[IF_BELOW_OR_EQUAL / 2] = flags->carry || flags->zero,
		[IF_SIGN / 2] = flags->sign,
		[IF_LESS / 2] = flags->sign != flags->overflow,
		[IF_LESS_OR_EQUAL / 2] = flags->zero || flags->sign != flags->overflow,
	};
	unsigned int pair = fork->condition / 2;

	if (!flags->are_known || pair == IF_PARITY / 2 || pair >= ARRAY_SIZE(holds))
		return UNKNOWN_TRUTH;
	return holds[pair] != fork->condition % 2 ? IS_TRUE : IS_FALSE;
}

enum truth machine_condition(const struct machine *machine, const struct insn *fork)
{
	return flags_condition(&machine->flags, fork);
}

static void learn_value(struct value *value, const struct value *tested, s64 number)
{
	if (value_is_copy(value) && value->origin == tested->origin)
		*value = narrowed(constant(number, value->origin), MIN(value->size, tested->size));
}

void machine_learn(struct machine *machine, const struct insn *fork, enum truth condition)
{
	const struct flags *flags = &machine->flags;
	const struct value *tested = &flags->inputs[0], *other = &flags->inputs[1];
	const struct insn *insn = flags->set_by;
	s64 number = other->is_constant ? other->number : 0;

	if (!insn || !value_is_copy(tested) || tested->origin == NO_ORIGIN ||
	    tested->origin == flags->origin ||
	    fork->condition != IF_EQUAL + (condition == IS_FALSE))
		return;
	if (other->is_constant ? insn->operation != OP_COMPARE :
				 insn->operation != OP_TEST || !has_one_register(insn))
		return;
	for (int reg = 0; reg < NR_REGISTERS; reg++)
		learn_value(&machine->registers[reg], tested, number);
	for (size_t i = 0; i < machine->nr_slots; i++)
		learn_value(&machine->slots[i].value, tested, number);
}

/* Merging. Here only constants and addresses count, and not where a constant was loaded. */

static bool is_blank(const struct value *value)
{
	return !value->is_constant && (value->is_derived || value->origin == NO_ORIGIN);
}

static bool value_covers(const struct machine *machine, const struct value *a,
			 const struct value *b)
{
	if (is_blank(a))
		return a->may_be_wanted || !may_be_wanted(machine, b);
	return a->is_constant == b->is_constant && a->number == b->number && a->size == b->size &&
	       (a->is_constant || (a->origin == b->origin && !b->is_derived));
}

static const struct slot *same_slot(const struct machine *machine, const struct slot *slot)
{
	for (size_t i = 0; i < machine->nr_slots; i++) {
		const struct slot *it = &machine->slots[i];

		if (it->base == slot->base && it->offset == slot->offset && it->size == slot->size)
			return it;
	}
	return NULL;
}

static bool flags_cover(const struct flags *a, const struct flags *b)
{
	return !a->are_known || (b->are_known && a->carry == b->carry && a->zero == b->zero &&
				 a->sign == b->sign && a->overflow == b->overflow);
}

static bool merge_value(const struct machine *machine, struct value *a, const struct value *b)
{
	struct value blank = unknown(NO_ORIGIN);

	if (value_covers(machine, a, b))
		return false;
	blank.may_be_wanted = may_be_wanted(machine, a) || may_be_wanted(machine, b);
	*a = blank;
	return true;
}

bool machine_merge(struct machine *machine, const struct machine *other)
{
	bool has_changed = !flags_cover(&machine->flags, &other->flags),
	     had_lost = machine->has_lost;

	machine->flags.are_known &= !has_changed;
	machine->has_lost |= other->has_lost;
	for (int reg = 0; reg < NR_REGISTERS; reg++)
		has_changed |=
			merge_value(machine, &machine->registers[reg], &other->registers[reg]);
	for (size_t i = machine->nr_slots; i--;) {
		const struct slot *slot = same_slot(other, &machine->slots[i]);

		has_changed |=
			!slot || merge_value(machine, &machine->slots[i].value, &slot->value);
		if (!slot)
			lose_slot(machine, i);
	}
	for (size_t i = 0; i < other->nr_slots; i++)
		if (!same_slot(machine, &other->slots[i]))
			machine->has_lost |= may_be_wanted(other, &other->slots[i].value);
	return has_changed || machine->has_lost != had_lost;
}

bool machine_covers(const struct machine *machine, const struct machine *other)
{
	struct machine merged = *machine;

	return !machine_merge(&merged, other);
}
