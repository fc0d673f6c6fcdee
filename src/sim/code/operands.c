/* Gives an instruction its operands, and checks that they are what its form needs. */
#include "sim/code/decoder.h"

enum { SPARE_OPERANDS = 5 };

struct binding {
    struct decoder *decoder;
    struct op *op;
    uint32_t operands[MOST_ARGUMENTS + SPARE_OPERANDS];
};

static uint32_t want_function(struct decoder *decoder, struct view name)
{
    const struct module *module = decoder->program->module;
    const struct ptx_function *function = module_function(module, name);
    if (!function || function->is_kernel)
        return NOWHERE;
    decoder->program->functions[function - module->functions.items].is_wanted = true;
    return (uint32_t)(function - module->functions.items);
}

static bool add_source(struct binding *binding, const struct argument *argument, enum type type)
{
    struct decoder *decoder = binding->decoder;
    uint32_t operand = argument->operand;
    if (argument->kind == ARGUMENT_LITERAL) {
        uint64_t bits = literal_bits(argument->literal, type);
        operand =
            constant_operand(decoder, type == TYPE_pred ? bits != 0 : bits, type_is_wide(type));
    } else if (argument->kind == ARGUMENT_IN_FRAME) {
        operand = preset_operand(decoder, SPECIAL_FRAME, (uint32_t)argument->literal.bits);
    } else if (argument->kind == ARGUMENT_NAME) {
        uint32_t function = want_function(decoder, argument->name);
        if (function == NOWHERE)
            return fail(&decoder->error, "the operand %.*s", WORD(argument->name));
        operand = constant_operand(decoder, FUNCTION_WINDOW + function, true);
    }
    binding->operands[binding->op->count++] = operand;
    return true;
}

static bool add_address(struct binding *binding, const struct group *group)
{
    struct op *op = binding->op;
    struct argument base = *group->items;
    int64_t offset = group->offset;
    if (!group->is_address || group->count != 1)
        return false;
    if (base.kind == ARGUMENT_IN_FRAME) {
        offset = wrapping_add(offset, (int64_t)base.literal.bits);
        base.literal.bits = 0;
        op->flags |= op->space == SPACE_PARAM ? 1U << FLAG_PASSES_ARGUMENT : 0;
        op->space = SPACE_LOCAL;
    }
    op->space = (uint8_t)(op->space ? op->space : base.space);
    *(op->opcode == OP_COPY && op->count ? &op->source_offset : &op->offset) = offset;
    return add_source(binding, &base, TYPE_u64);
}

static bool add_group(struct binding *binding, const struct group *group, char letter)
{
    struct op *op = binding->op;
    enum type type = letter == 't'   ? op->type
                     : letter == 's' ? op->source_type
                     : letter == 'w' ? type_doubled(op->type)
                                     : TYPE_u32;
    if (letter == 'a' || group->is_address)
        return letter == 'a' && add_address(binding, group);
    for (const struct argument *argument = group->items; argument < group->items + group->count;
         argument++) {
        if (letter < 'a' &&
            (argument->kind != ARGUMENT_REGISTER || (argument->operand & OPERAND_NEGATED)))
            return false;
        op->written = (uint8_t)(op->written + (letter < 'a'));
        if (!add_source(binding, argument, type))
            return false;
    }
    return group->count;
}

static bool add_all(struct binding *binding, const struct group *groups, uint32_t count,
                    const char *letters)
{
    bool may_end = false;
    for (const struct group *group = groups; group < groups + count; group++, letters++) {
        may_end |= *letters == '?';
        letters += *letters == '?';
        if (!*letters || !add_group(binding, group, *letters))
            return false;
    }
    return may_end || !*letters || *letters == '?';
}

static bool bind_branch(struct binding *binding, const struct statement *statement,
                        const struct form *form)
{
    struct decoder *decoder = binding->decoder;
    uint32_t count = statement->group_count;
    if (!count || statement->groups[count - 1].count != 1 ||
        !add_all(binding, statement->groups, count - 1, form->operands))
        return false;
    struct view label = statement->groups[count - 1].items->name;
    if (count == 1) {
        binding->op->targets = (struct extent){(uint32_t)decoder->references.count, 1};
        *vec_push(&decoder->references) = (struct reference){label, decoder->scope};
        return true;
    }
    const struct extent *list = map_get(&decoder->lists, scoped_key(label, 0));
    binding->op->targets = list ? *list : (struct extent){0};
    return list;
}

static bool list_extents(struct decoder *decoder, const struct group *group, struct extents *list)
{
    *list = (struct extents){
        arena_alloc(&decoder->program->arena, (group->count + 1) * sizeof(struct extent))};
    for (const struct argument *argument = group->items; argument < group->items + group->count;
         argument++) {
        if (argument->kind != ARGUMENT_IN_FRAME)
            return fail(&decoder->error, "a call whose arguments are not in .param");
        list->items[list->count++] =
            (struct extent){(uint32_t)argument->literal.bits, argument->size};
    }
    return true;
}

static bool bind_call(struct binding *binding, const struct statement *statement)
{
    struct decoder *decoder = binding->decoder;
    const struct group *group = statement->groups, *end = group + statement->group_count;
    struct call_site *call = binding->op->call =
        arena_alloc(&decoder->program->arena, sizeof *call);
    *call = (struct call_site){NOWHERE};
    if (group < end && group->is_list && !list_extents(decoder, group++, &call->results))
        return false;
    if (group == end || group->count != 1 ||
        (group + 1 < end && group[1].is_list &&
         !list_extents(decoder, group + 1, &call->arguments)))
        return false;
    if (group->items->kind == ARGUMENT_REGISTER)
        return decoder->calls_by_pointer = add_source(binding, group->items, TYPE_u64);
    call->callee = want_function(decoder, group->items->name);
    return call->callee != NOWHERE ||
           fail(&decoder->error, "a call of %.*s", WORD(group->items->name));
}

static bool bind_move(struct binding *binding, const struct statement *statement,
                      const struct form *form)
{
    static const char *const clocks[] = {"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"};
    struct op *op = binding->op;
    const struct group *groups = statement->groups;
    for (size_t i = 0; statement->group_count == 2 && groups[1].count && i < COUNT_OF(clocks); i++)
        if (is_word(groups[1].items->name, clocks[i])) {
            op->opcode = OP_CLOCK;
            op->mode = i >= 2;
            return add_all(binding, groups, 1, "T");
        }
    if (!add_all(binding, groups, statement->group_count, form->operands))
        return false;
    op->opcode = op->written > 1 ? OP_UNPACK : op->count > 2 ? OP_PACK : OP_MOV;
    op->vector = (uint8_t)(op->count - 1);
    return op->opcode == OP_MOV ||
           ((op->written == 1 || op->count == op->written + 1) && op->vector <= 4);
}

static bool has_fitting_lists(const struct statement *statement, struct op *op)
{
    uint32_t longest = 0;
    for (uint32_t i = 0; i < statement->group_count; i++)
        longest = MAX(longest, statement->groups[i].count);
    switch (op->opcode) {
    case OP_LOAD:
    case OP_STORE:
    case OP_LDMATRIX:
    case OP_STMATRIX:
        return statement->groups[!op->written].count == op->vector;
    case OP_WMMA_LOAD:
    case OP_WMMA_STORE:
        op->vector = (uint8_t)statement->groups[!op->written].count;
        op->mode = op->opcode == OP_WMMA_STORE ? FRAGMENT_C : op->mode;
        return true;
    case OP_COPY:
        op->source_type = statement->group_count > 3 && statement->groups[3].items->is_predicate
                              ? TYPE_pred
                              : TYPE_u32;
        return longest == 1;
    case OP_MMA:
        op->shape.a_count = (uint8_t)statement->groups[1].count;
        op->shape.b_count = (uint8_t)statement->groups[2].count;
        return true;
    default:
        return op->vector == 1 && longest <= 2 &&
               op->count <= statement->group_count + (op->written == 2);
    }
}

bool operands_bind(struct decoder *decoder, const struct statement *statement,
                   const struct form *form, struct op *op)
{
    struct binding binding = {decoder, op};
    const char *letters =
        op->opcode == OP_BARRIER && op_has(op, FLAG_red) ? "Uuu?u" : form->operands;
    error_set(&decoder->error, "%.*s with these operands", WORD(statement->mnemonic));
    bool is_bound = op->opcode == OP_BRANCH ? bind_branch(&binding, statement, form)
                    : op->opcode == OP_CALL ? bind_call(&binding, statement)
                    : op->opcode == OP_MOV
                        ? bind_move(&binding, statement, form)
                        : add_all(&binding, statement->groups, statement->group_count, letters) &&
                              has_fitting_lists(statement, op);
    if (op->opcode == OP_BARRIER && op_has(op, FLAG_arrive))
        op->opcode = OP_ARRIVE;
    for (size_t i = 0; i < SPARE_OPERANDS; i++)
        binding.operands[op->count + i] = constant_operand(decoder, 0, true);
    size_t size = (op->count + SPARE_OPERANDS) * sizeof(uint32_t);
    op->operands = memcpy(arena_alloc(&decoder->program->arena, size), binding.operands, size);
    return is_bound;
}
