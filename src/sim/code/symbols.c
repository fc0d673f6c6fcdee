/* What the names in a function's body stand for. */
#include <ctype.h>

#include "base/hash.h"
#include "sim/code/decoder.h"

enum { LARGEST_FRAME = 1 << 20, LARGEST_SHARED = 1 << 24 };

uint64_t scoped_key(struct view name, uint32_t scope)
{
    return hash_bytes(scope, name.at, name.size);
}

static uint32_t add_slot(struct function *function, bool is_wide)
{
    uint32_t operand = function->register_bytes | (is_wide ? OPERAND_WIDE : 0);
    function->register_bytes += SLOT_BYTES << is_wide;
    return operand;
}

uint32_t constant_operand(struct decoder *decoder, uint64_t value, bool is_wide)
{
    struct buffer *pool = &decoder->program->constants;
    uint64_t key = hash_mix(hash_mix(0, value), is_wide);
    uint32_t operand = (uint32_t)(uintptr_t)map_get(&decoder->constants, key);
    if (operand)
        return operand;
    operand = (uint32_t)pool->count | OPERAND_CONSTANT | (is_wide ? OPERAND_WIDE : 0);
    for (int lane = 0; lane < LANES; lane++)
        buffer_add(pool, &value, sizeof(uint32_t) << is_wide);
    map_put(&decoder->constants, key, (void *)(uintptr_t)operand);
    return operand;
}

uint32_t preset_operand(struct decoder *decoder, enum special special, uint32_t detail)
{
    struct function *function = decoder->function;
    vec_each (preset, &function->presets)
        if (preset->special == special && preset->detail == detail)
            return preset->operand;
    *vec_push(&function->presets) =
        (struct preset){add_slot(function, special == SPECIAL_FRAME), special, detail};
    return vec_last(&function->presets).operand;
}

/* Sizes are capped, so that they cannot wrap; what is too large is refused at the launch. */
static uint64_t place_in(uint64_t *used, const struct variable *variable, uint64_t limit)
{
    uint64_t offset = aligned_to(*used, variable->alignment);
    *used = MIN(offset + variable->size, limit);
    return offset;
}

static struct argument place_variable(struct decoder *decoder, const struct variable *variable,
                                      bool is_of_kernel)
{
    struct argument meaning = {
        ARGUMENT_LITERAL, .size = (uint32_t)MIN(variable->size, LARGEST_FRAME), variable->space};
    uint32_t *bytes =
        is_of_kernel ? &decoder->program->parameter_bytes : &decoder->function->frame_bytes;
    uint64_t used = *bytes;
    if (variable->space == SPACE_SHARED && variable->is_extern) {
        decoder->uses_dynamic_shared = true;
        meaning.literal.bits = decoder->dynamic_shared;
    } else if (variable->space == SPACE_SHARED) {
        meaning.literal.bits = place_in(&decoder->shared_bytes, variable, LARGEST_SHARED);
    } else {
        meaning.kind = is_of_kernel ? ARGUMENT_LITERAL : ARGUMENT_IN_FRAME;
        meaning.literal.bits = place_in(&used, variable, LARGEST_FRAME);
        *bytes = (uint32_t)used;
    }
    return meaning;
}

void declare_variable(struct decoder *decoder, const struct variable *variable, bool is_of_kernel)
{
    struct argument meaning = place_variable(decoder, variable, is_of_kernel);
    *vec_push(&decoder->symbols) = (struct symbol){variable->name, .meaning = meaning};
}

bool declare_registers(struct decoder *decoder)
{
    struct lexer *lexer = &decoder->lexer;
    enum type type = lexer->kind == TOKEN_DIRECTIVE ? type_named(lexer->text) : TYPE_none;
    if (!type)
        return fail(&decoder->error, "registers of type .%.*s", WORD(lexer->text));
    lexer_advance(lexer);
    do {
        struct symbol symbol = {.serial = ++decoder->last_serial,
                                .is_wide = type_is_wide(type),
                                .meaning.is_predicate = type == TYPE_pred};
        if (!take_word(lexer, &symbol.name) ||
            (take_sign(lexer, '<') && !(take_count(lexer, &symbol.count) && take_sign(lexer, '>'))))
            return fail(&decoder->error, "this declaration of registers");
        *vec_push(&decoder->symbols) = symbol;
    } while (take_sign(lexer, ','));
    return true;
}

static bool is_named_by(const struct symbol *symbol, struct view name, uint64_t *index)
{
    if (name.size < symbol->name.size || memcmp(name.at, symbol->name.at, symbol->name.size) != 0)
        return false;
    *index = 0;
    for (size_t at = symbol->name.size; at < name.size; at++) {
        if (!isdigit((unsigned char)name.at[at]) || *index > UINT32_MAX / 10)
            return false;
        *index = *index * 10 + (uint64_t)(name.at[at] - '0');
    }
    return name.size == symbol->name.size ? !symbol->count : *index < symbol->count;
}

/* A register gets its slot when it is first used. */
static uint32_t register_operand(struct decoder *decoder, uint64_t key, bool is_wide)
{
    uintptr_t known = (uintptr_t)map_get(&decoder->registers, key);
    if (!known)
        map_put(&decoder->registers, key,
                (void *)(known = add_slot(decoder->function, is_wide) + 1UL));
    return (uint32_t)known - 1;
}

static bool find_special(struct decoder *decoder, struct view name, struct argument *argument)
{
    static const struct {
        const char *name;
        enum special special;
        uint32_t detail;
    } specials[] = {
#define AXES(name, special) \
    {name ".x", special, 0}, {name ".y", special, 1}, {name ".z", special, 2}
        AXES("%tid", SPECIAL_TID),
        AXES("%ntid", SPECIAL_NTID),
        AXES("%ctaid", SPECIAL_CTAID),
        AXES("%nctaid", SPECIAL_NCTAID),
        {"%laneid", SPECIAL_LANEID},
        {"%warpid", SPECIAL_WARPID},
        {"%nwarpid", SPECIAL_NWARPID},
        {"%smid", SPECIAL_SMID},
        {"%nsmid", SPECIAL_NSMID},
        {"%lanemask_eq", SPECIAL_LANEMASK, IS_EQUAL},
        {"%lanemask_lt", SPECIAL_LANEMASK, IS_LESS},
        {"%lanemask_le", SPECIAL_LANEMASK, IS_LESS | IS_EQUAL},
        {"%lanemask_gt", SPECIAL_LANEMASK, IS_GREATER},
        {"%lanemask_ge", SPECIAL_LANEMASK, IS_GREATER | IS_EQUAL},
        {"%dynamic_smem_size", SPECIAL_DYNAMIC_SHARED},
        {"%total_smem_size", SPECIAL_TOTAL_SHARED},
        {"%envreg1", SPECIAL_WORKSPACE, 32},
        {"%envreg2", SPECIAL_WORKSPACE, 0},
        {"%cluster_ctarank", SPECIAL_ZERO},
    };
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        if (is_word(name, specials[i].name)) {
            *argument = (struct argument){
                .operand = preset_operand(decoder, specials[i].special, specials[i].detail)};
            return true;
        }
    return false;
}

static struct argument meaning_in_module(struct decoder *decoder, const struct variable *variable)
{
    if (variable->space != SPACE_SHARED)
        return (struct argument){variable->address ? ARGUMENT_LITERAL : ARGUMENT_NAME,
                                 .literal.bits = (uintptr_t)variable->address,
                                 .space = variable->space};
    struct argument *known = map_get(&decoder->shared, (uintptr_t)variable);
    if (!known) {
        *(known = NEW(struct argument)) = place_variable(decoder, variable, false);
        map_put(&decoder->shared, (uintptr_t)variable, known);
    }
    return *known;
}

static struct argument meaning_of(struct decoder *decoder, struct view name)
{
    struct argument argument = {ARGUMENT_NAME};
    uint64_t index;
    if (is_word(name, "_"))
        return (struct argument){.operand = register_operand(decoder, 0, true)};
    for (size_t at = decoder->symbols.count; at-- > 0;) {
        const struct symbol *symbol = &decoder->symbols.items[at];
        if (is_named_by(symbol, name, &index))
            return symbol->serial
                       ? (struct argument){.operand = register_operand(
                                               decoder, (uint64_t)symbol->serial << 32 | index,
                                               symbol->is_wide),
                                           symbol->meaning.is_predicate}
                       : symbol->meaning;
    }
    /* Cooperative groups keep their scratch space there. */
    static const struct variable reserved = {.space = SPACE_SHARED, .size = 288, .alignment = 16};
    const struct variable *variable = is_word(name, "%reserved_smem_offset_1")
                                          ? &reserved
                                          : module_variable(decoder->program->module, name);
    return find_special(decoder, name, &argument) || !variable
               ? argument
               : meaning_in_module(decoder, variable);
}

bool parse_argument(struct decoder *decoder, struct argument *argument)
{
    struct lexer *lexer = &decoder->lexer;
    struct view name;
    bool is_negated = take_sign(lexer, '!');
    *argument = (struct argument){ARGUMENT_LITERAL};
    if (!is_negated && take_literal(lexer, &argument->literal))
        return true;
    if (!take_word(lexer, &name))
        return fail(&decoder->error, "'%.*s' as an operand", WORD(lexer->text));
    *argument = meaning_of(decoder, name);
    argument->name = name;
    argument->operand |= is_negated ? OPERAND_NEGATED : 0;
    return true;
}

static bool parse_group(struct decoder *decoder, struct statement *statement, struct group *group)
{
    struct lexer *lexer = &decoder->lexer;
    char close = (char)(take_sign(lexer, '{')   ? '}'
                        : take_sign(lexer, '(') ? ')'
                        : take_sign(lexer, '[') ? ']'
                                                : 0);
    *group = (struct group){statement->arguments + statement->argument_count, 0,
                            close && close != ']', close == ']'};
    if (close == ')' && take_sign(lexer, close))
        return true;
    do {
        struct argument *argument = &statement->arguments[statement->argument_count];
        struct literal offset;
        if (statement->argument_count++ == MOST_ARGUMENTS)
            return fail(&decoder->error, "so many operands");
        if (!parse_argument(decoder, argument))
            return false;
        group->count++;
        if ((take_sign(lexer, '+') || at_sign(lexer, '-')) && take_literal(lexer, &offset)) {
            if (!group->is_address && argument->kind == ARGUMENT_REGISTER)
                return fail(&decoder->error, "an expression as an operand");
            *(group->is_address ? (uint64_t *)&group->offset : &argument->literal.bits) +=
                offset.bits;
        }
    } while (take_sign(lexer, close ? ',' : '|'));
    return !close || take_sign(lexer, close) ||
           fail(&decoder->error, "'%.*s' among its operands", WORD(lexer->text));
}

bool parse_groups(struct decoder *decoder, struct statement *statement)
{
    statement->argument_count = statement->group_count = 0;
    for (bool has_more = !at_sign(&decoder->lexer, ';'); has_more;
         has_more = take_sign(&decoder->lexer, ',')) {
        if (statement->group_count == MOST_GROUPS)
            return fail(&decoder->error, "so many operands");
        if (!parse_group(decoder, statement, &statement->groups[statement->group_count++]))
            return false;
    }
    return at_sign(&decoder->lexer, ';') ||
           fail(&decoder->error, "'%.*s' among its operands", WORD(decoder->lexer.text));
}
