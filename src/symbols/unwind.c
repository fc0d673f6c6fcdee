#include "symbols/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MOST_OPERANDS = 16 };

/* The bits above hold a signature on some CPUs. */
#if defined(__aarch64__)
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)
#else
#define ADDRESS_BITS UINT64_MAX
#endif

static struct recipe keep_recipe(const Dwarf_Op *steps, size_t count, struct arena *arena)
{
    size_t size = count * sizeof *steps;
    return (struct recipe){count ? memcpy(arena_alloc(arena, size), steps, size) : NULL, count};
}

/* Gives whether the register has no value in the caller. */
static bool read_register(Dwarf_Frame *frame, int number, struct recipe *out, struct arena *arena)
{
    Dwarf_Op room[3], *steps = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &steps, &count) != 0)
        return false;
    *out = keep_recipe(steps, count, arena);
    return !count && steps;
}

bool unwind_rule_read(struct unwind_rule *rule, Dwarf_CFI *table, uint64_t address,
                      struct arena *arena)
{
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    Dwarf_Op *steps;
    size_t count;
    int link = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    rule->is_known = link >= 0 && dwarf_frame_cfa(frame, &steps, &count) == 0 && count;
    if (rule->is_known) {
        rule->frame = keep_recipe(steps, count, arena);
        rule->is_outermost = read_register(frame, link, &rule->return_address, arena);
        read_register(frame, REGISTER_FP, &rule->fp, arena);
        read_register(frame, REGISTER_BASE, &rule->base, arena);
    }
    free(frame);
    return rule->is_known;
}

static bool read_word(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - stack->address;
    if (offset > stack->bytes.size || stack->bytes.size - offset < sizeof *value)
        return false;
    memcpy(value, stack->bytes.at + offset, sizeof *value);
    return true;
}

struct machine {
    const struct registers *registers;
    const struct stack_copy *stack;
    uint64_t frame; /* the canonical frame address */
    uint64_t operands[MOST_OPERANDS];
    size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MOST_OPERANDS)
        return false;
    machine->operands[machine->depth++] = value;
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    return number <= REGISTER_PC && (machine->registers->known >> number & 1) &&
           push(machine, machine->registers->values[number] + offset);
}

static bool combine(struct machine *machine, unsigned operation)
{
    if (machine->depth < 2)
        return false;
    uint64_t right = machine->operands[--machine->depth],
             left = machine->operands[--machine->depth];
    switch (operation) {
    case DW_OP_plus:
        return push(machine, left + right);
    case DW_OP_minus:
        return push(machine, left - right);
    case DW_OP_mul:
        return push(machine, left * right);
    case DW_OP_and:
        return push(machine, left & right);
    case DW_OP_shl:
        return push(machine, right < 64 ? left << right : 0);
    case DW_OP_ge:
        return push(machine, (int64_t)left >= (int64_t)right);
    default:
        return false;
    }
}

/* What compilers, linkers and hand-written assembly use in their frame tables. */
static bool perform(struct machine *machine, const Dwarf_Op *step)
{
    uint64_t *top = machine->depth ? &machine->operands[machine->depth - 1] : NULL;
    if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31)
        return push_register(machine, step->atom - DW_OP_breg0, step->number);
    if (step->atom >= DW_OP_lit0 && step->atom <= DW_OP_lit31)
        return push(machine, step->atom - DW_OP_lit0);
    if (step->atom >= DW_OP_const1u && step->atom <= DW_OP_consts)
        return push(machine, step->number);
    switch (step->atom) {
    case DW_OP_call_frame_cfa:
        return push(machine, machine->frame);
    case DW_OP_plus_uconst:
        return push(machine, step->number) && combine(machine, DW_OP_plus);
    case DW_OP_bregx:
        return push_register(machine, step->number, step->number2);
    case DW_OP_regx:
        return push_register(machine, step->number, 0);
    case DW_OP_deref:
        return top && read_word(machine->stack, *top, top);
    case DW_OP_drop:
        return top && machine->depth--;
    case DW_OP_stack_value:
        return true;
    default:
        return combine(machine, step->atom);
    }
}

static bool evaluate(struct machine *machine, struct recipe recipe, uint64_t *result)
{
    machine->depth = 0;
    for (size_t i = 0; i < recipe.count; i++)
        if (!perform(machine, &recipe.steps[i]))
            return false;
    *result = machine->depth ? machine->operands[machine->depth - 1] : 0;
    return machine->depth;
}

/* A recipe gives the value itself, or else where it was saved. */
static bool restore(struct machine *machine, struct recipe recipe, uint64_t *value)
{
    uint64_t result;
    if (!evaluate(machine, recipe, &result))
        return false;
    unsigned last = recipe.steps[recipe.count - 1].atom;
    if (last != DW_OP_stack_value && last != DW_OP_regx)
        return read_word(machine->stack, result, value);
    *value = result;
    return true;
}

#define FOLLOWED (UINT64_C(1) << REGISTER_FP | UINT64_C(1) << REGISTER_BASE)

static void move_to_caller(struct registers *registers, uint64_t sp, uint64_t pc)
{
    registers->known &= FOLLOWED;
    registers_set(registers, REGISTER_SP, sp);
    registers_set(registers, REGISTER_PC, pc & ADDRESS_BITS);
}

bool unwind_by_rule(const struct unwind_rule *rule, struct registers *registers,
                    const struct stack_copy *stack)
{
    struct machine machine;
    machine.registers = registers;
    machine.stack = stack;
    machine.frame = 0;
    uint64_t sp, pc = registers->values[REGISTER_LINK];
    if (!evaluate(&machine, rule->frame, &sp))
        return false;
    machine.frame = sp;
    bool is_in_link = !rule->return_address.count && REGISTER_LINK != REGISTER_PC &&
                      (registers->known >> REGISTER_LINK & 1);
    if ((!is_in_link && !restore(&machine, rule->return_address, &pc)) ||
        sp + is_in_link <= registers->values[REGISTER_SP])
        return false;
    /* An epilogue's rules still name the places of what it has popped, which are below the copy.
     * The register then has its caller's value already. */
    uint64_t fp, base;
    bool has_fp = restore(&machine, rule->fp, &fp), has_base = restore(&machine, rule->base, &base);
    if (has_fp)
        registers_set(registers, REGISTER_FP, fp);
    if (has_base)
        registers_set(registers, REGISTER_BASE, base);
    move_to_caller(registers, sp, pc);
    return true;
}

bool unwind_by_frame_pointer(struct registers *registers, const struct stack_copy *stack)
{
    uint64_t frame = registers->values[REGISTER_FP], fp, pc;
    if (!(registers->known >> REGISTER_FP & 1) || frame < registers->values[REGISTER_SP] ||
        !read_word(stack, frame, &fp) || !read_word(stack, frame + sizeof fp, &pc))
        return false;
    move_to_caller(registers, frame + sizeof fp + sizeof pc, pc);
    registers->values[REGISTER_FP] = fp;
    return true;
}
