/* What each instruction costs once ptxas has made machine code of it. Many cost nothing: moves,
 * parameters and constants become operands, a scaled index joins its sum, and adjacent shared
 * accesses become one. */
#include "sim/code/decoder.h"

enum { FUSION_REACH = 256, WIDEST_ACCESS = 16 };

static enum cost cost_of_float(const struct op *op)
{
    bool is_double = op->type == TYPE_f64,
         is_approximate = op_has(op, FLAG_approx) || op_has(op, FLAG_full);
    if (op->opcode == OP_DIV || op->opcode >= OP_RCP)
        return is_approximate ? COST_special : is_double ? COST_fp64_divide : COST_fp32_divide;
    if (is_double)
        return COST_fp64;
    return type_facts[op->type].bits == 16                ? COST_half
           : op->opcode == OP_MIN || op->opcode == OP_MAX ? COST_integer_logic
                                                          : COST_fp32;
}

static enum cost cost_of_conversion(const struct op *op)
{
    if (!type_is_float(op->type) && !type_is_float(op->source_type))
        return COST_integer_logic;
    if (type_is_wide(op->type) || type_is_wide(op->source_type) || op_has(op, FLAG_TO_INTEGER))
        return op->type == TYPE_f64 || op->source_type == TYPE_f64 ? COST_fp64_convert
                                                                   : COST_special;
    return COST_convert;
}

static enum cost cost_of(const struct op *op)
{
    enum opcode code = op->opcode;
    if (code == OP_CVT)
        return cost_of_conversion(op);
    if (code >= OP_ADD && code <= OP_TANH && type_is_float(op->type))
        return cost_of_float(op);
    if (code == OP_SETP && op->type == TYPE_f64)
        return COST_fp64;
    if (code == OP_DIV || code == OP_REM)
        return COST_integer_divide;
    if (code >= OP_POPC && code <= OP_BREV)
        return COST_special;
    if (code == OP_ADD || code == OP_SUB || (code >= OP_MOV && code <= OP_UNPACK))
        return COST_integer_add;
    if (code == OP_MUL || code == OP_MAD || (code >= OP_MUL_HIGH && code <= OP_MAD24) ||
        code == OP_DP4A || code == OP_DP2A)
        return COST_integer_multiply;
    if (code == OP_SHFL || code == OP_MATCH || code == OP_REDUX || code == OP_MOVMATRIX)
        return COST_shuffle;
    if (code == OP_MMA)
        return COST_tensor;
    if ((code >= OP_LOAD && code <= OP_COPY) ||
        (code >= OP_MBARRIER_INIT && code <= OP_MBARRIER_COPIES) ||
        (code >= OP_LDMATRIX && code <= OP_WMMA_STORE))
        return COST_memory;
    if (code == OP_BRANCH || code == OP_CALL || code == OP_RETURN)
        return COST_branch;
    return code >= OP_MOV && code < OP_LOAD ? COST_integer_logic : COST_control;
}

static bool is_only_an_operand(const struct op *op)
{
    switch (op->opcode) {
    case OP_MOV:
    case OP_NOTHING:
        return op->guard == NOWHERE;
    case OP_PACK:
    case OP_UNPACK:
        return type_bits(op->type) / op->vector == 32;
    case OP_CVTA:
        return op->space == SPACE_GLOBAL || op->space == SPACE_CONST;
    case OP_CVT:
        return !type_is_float(op->type) && !type_is_float(op->source_type) &&
               !op_has(op, FLAG_sat) &&
               (type_bits(op->type) <= type_bits(op->source_type) || op->source_type == TYPE_u32);
    case OP_NEG:
    case OP_ABS:
        return type_is_float(op->type);
    case OP_NOT:
    case OP_AND:
    case OP_OR:
        return op->type == TYPE_pred;
    case OP_LOAD:
    case OP_STORE:
        return op_has(op, FLAG_PASSES_ARGUMENT) ||
               ((op->space == SPACE_PARAM || op->space == SPACE_CONST) &&
                (op->operands[op->written] & OPERAND_CONSTANT));
    default:
        return false;
    }
}

static bool joins_a_sum(const struct op *op)
{
    if (type_is_float(op->type))
        return op->opcode == OP_MUL && !op_has(op, FLAG_ROUNDS);
    return op->opcode == OP_MUL_WIDE ||
           (op->opcode == OP_SHL && (op->operands[2] & OPERAND_CONSTANT));
}

struct usage {
    struct op *writer;
    uint32_t writes, other_reads; /* than by sums */
};

static struct usage *usage_of(const struct program *program, struct usage *all, const struct op *op,
                              uint32_t operand)
{
    return &all[program->functions[program->segments.items[op->segment].function].first_register +
                operand_slot(operand)];
}

static void fold_into_sums(struct program *program)
{
    struct usage *all = xcalloc(program->slot_count + 1, sizeof *all);
    vec_each (op, &program->ops)
        for (size_t i = 0; i < op->count; i++) {
            struct usage *usage = op->operands[i] & OPERAND_CONSTANT
                                      ? NULL
                                      : usage_of(program, all, op, op->operands[i]);
            if (usage && i < op->written)
                *usage = (struct usage){op, usage->writes + 1, usage->other_reads};
            else if (usage)
                usage->other_reads += op->opcode != OP_ADD && op->opcode != OP_SUB;
        }
    vec_each (op, &program->ops)
        for (size_t i = 1; (op->opcode == OP_ADD || op->opcode == OP_SUB) && i < op->count; i++) {
            const struct usage *usage = op->operands[i] & OPERAND_CONSTANT
                                            ? NULL
                                            : usage_of(program, all, op, op->operands[i]);
            if (!usage || usage->writes != 1 || usage->other_reads || !joins_a_sum(usage->writer))
                continue;
            usage->writer->slots = 0;
            op->slots = usage->writer->opcode == OP_MUL_WIDE ? 1 : op->slots;
            break;
        }
    free(all);
}

static bool may_fuse(const struct op *op)
{
    return (op->opcode == OP_LOAD || op->opcode == OP_STORE) && op->space == SPACE_SHARED &&
           op->vector == 1 && op->slots && op->fused == 1 && type_bytes(op->type) >= 4 &&
           op->guard == NOWHERE && !op_has(op, FLAG_volatile);
}

static bool comes_between(const struct op *op, const struct op *first)
{
    uint32_t base = first->operands[first->written];
    for (size_t i = 0; i < op->written; i++)
        if (op->operands[i] == base)
            return true;
    return op->cost == COST_memory && op->slots && op->opcode != first->opcode &&
           op->space != SPACE_GLOBAL;
}

/* Those of one aligned run, which `first` is the earliest of. The rest follow it for nothing. */
static bool fuse_run(struct op *first, const struct op *end, int64_t width)
{
    struct op *members[WIDEST_ACCESS / 4] = {0};
    int64_t size = type_bytes(first->type), start = first->offset & -width, found = 0;
    for (struct op *op = first; op < end && !comes_between(op, first); op++) {
        uint64_t place = (uint64_t)wrapping_sub(op->offset, start);
        if (may_fuse(op) && op->opcode == first->opcode && type_bytes(op->type) == size &&
            place < (uint64_t)width &&
            op->operands[op->written] == first->operands[first->written] &&
            !members[place / size]) {
            members[place / size] = op;
            found++;
        }
    }
    if (found < 2 || found * size != width)
        return false;
    for (int64_t i = 0; i < found; i++) {
        members[i]->slots = members[i] == first;
        members[i]->fused = members[i] == first ? (uint8_t)found : 0;
        members[i]->source_offset = first - members[i];
    }
    return true;
}

void costs_assign(struct program *program)
{
    vec_each (op, &program->ops) {
        op->cost = (uint8_t)cost_of(op);
        bool is_split = type_is_wide(op->type) && op->cost >= COST_integer_add &&
                        op->cost <= COST_integer_divide;
        op->slots = is_only_an_operand(op)              ? 0
                    : !is_split                         ? 1
                    : op->cost == COST_integer_multiply ? 4
                                                        : 2;
        op->fused = 1;
    }
    fold_into_sums(program);
    vec_each (op, &program->ops) {
        const struct segment *segment = &program->segments.items[op->segment];
        const struct op *end =
            program->ops.items +
            MIN(segment->first + segment->count, (size_t)(op - program->ops.items) + FUSION_REACH);
        if (may_fuse(op) && !fuse_run(op, end, WIDEST_ACCESS))
            fuse_run(op, end, WIDEST_ACCESS / 2);
    }
}

struct lifetime {
    uint32_t first, last, words;
};

/* A value that is alive where a loop begins is so until it ends. */
static void stretch_over_loops(const struct program *program, struct lifetime *lives)
{
    for (uint32_t at = 0; at < program->ops.count; at++) {
        const struct op *op = &program->ops.items[at];
        uint32_t top =
            op->opcode == OP_BRANCH && op->targets.size
                ? program->segments.items[program->targets.items[op->targets.offset]].first
                : NOWHERE;
        for (struct lifetime *life = lives; top < at && life < lives + program->slot_count; life++)
            if (life->first < top && life->last >= top)
                life->last = MAX(life->last, at);
    }
}

/* The most that are alive at once, and a few for addresses and for loads that are under way. */
uint32_t estimate_registers(const struct program *program)
{
    enum { BESIDES = 8 };
    struct lifetime *lives = xcalloc(program->slot_count + 1, sizeof *lives);
    int64_t *changes = xcalloc(program->ops.count + 1, sizeof *changes), alive = 0, most = 0;
    for (uint32_t at = 0; at < program->ops.count; at++) {
        const struct op *op = &program->ops.items[at];
        uint32_t first =
            program->functions[program->segments.items[op->segment].function].first_register;
        bool is_real = op->opcode != OP_SETP && op->type != TYPE_pred && op->space != SPACE_PARAM;
        for (size_t i = 0; i < op->count; i++) {
            struct lifetime *life = op->operands[i] & OPERAND_CONSTANT
                                        ? NULL
                                        : &lives[first + operand_slot(op->operands[i])];
            if (life && !life->words && i < op->written && is_real)
                *life = (struct lifetime){at, at, op->operands[i] & OPERAND_WIDE ? 2 : 1};
            else if (life)
                life->last = at;
        }
    }
    stretch_over_loops(program, lives);
    for (const struct lifetime *life = lives; life < lives + program->slot_count; life++) {
        changes[life->first] += life->words;
        changes[life->last] -= life->words;
    }
    for (size_t at = 0; at < program->ops.count; at++) {
        alive += changes[at];
        most = MAX(most, alive);
    }
    free(lives);
    free(changes);
    return (uint32_t)MIN(most + BESIDES, 255);
}
