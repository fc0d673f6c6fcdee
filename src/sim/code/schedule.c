/* The order in which ptxas would issue each segment: of what can go soonest, that with the longest
 * chain behind it. So loads move ahead of arithmetic. Only the timing follows this order. */
#include "sim/code/decoder.h"

/* It looks this far ahead, much as the registers would limit a compiler. */
enum { REACH = 128 };

struct node {
    uint32_t height, earliest, awaited;
    bool is_issued;
};

static uint32_t latency_of(const struct chip *chip, const struct op *op)
{
    if (!op->slots)
        return 0;
    if (op->cost != COST_memory)
        return (uint32_t)chip->costs[op->cost].latency;
    return (uint32_t)(op->space == SPACE_SHARED ? chip->shared_latency : chip->l2_latency);
}

static bool writes_to(const struct op *op, uint32_t operand)
{
    for (size_t i = 0; i < op->written; i++)
        if (operand_slot(op->operands[i]) == operand_slot(operand))
            return !(operand & OPERAND_CONSTANT);
    return false;
}

/* `from` is 0 to include what the other writes. */
static bool feeds(const struct op *op, const struct op *other, size_t from)
{
    for (size_t i = from; i < other->count; i++)
        if (writes_to(op, other->operands[i]))
            return true;
    return other->guard != NOWHERE && writes_to(op, other->guard);
}

static bool only_reads(const struct op *op)
{
    return (op->opcode == OP_LOAD || op->opcode == OP_LDMATRIX || op->opcode == OP_WMMA_LOAD) &&
           !op_has(op, FLAG_volatile);
}

static bool may_collide(const struct op *a, const struct op *b)
{
    bool is_constant = op_has(a, FLAG_nc) || op_has(b, FLAG_nc) || a->space >= SPACE_CONST ||
                       b->space >= SPACE_CONST;
    if (is_constant || (only_reads(a) && only_reads(b)) ||
        (a->space && b->space && a->space != b->space))
        return false;
    return a->opcode > OP_STORE || b->opcode > OP_STORE || op_has(a, FLAG_volatile) ||
           a->operands[a->written] != b->operands[b->written] ||
           (uint64_t)wrapping_sub(a->offset, b->offset) + type_bytes(a->type) * a->vector - 1 <
               type_bytes(a->type) * a->vector + type_bytes(b->type) * b->vector - 1;
}

/* -1 if the later one need not follow the earlier; or else how long after. */
static int32_t distance_between(const struct chip *chip, const struct op *early,
                                const struct op *late)
{
    if (feeds(early, late, late->written) || (!late->fused && late + late->source_offset == early))
        return (int32_t)latency_of(chip, early);
    bool is_fixed = early->cost == COST_control || late->cost == COST_control ||
                    op_ends_segment(late) || early->opcode == OP_CLOCK || late->opcode == OP_CLOCK;
    return is_fixed || feeds(late, early, 0) ||
                   (early->cost == COST_memory && late->cost == COST_memory &&
                    may_collide(early, late))
               ? 0
               : -1;
}

static void schedule_segment(struct program *program, struct segment *segment)
{
    const struct op *ops = program->ops.items + segment->first;
    uint32_t count = segment->count, now = 0, oldest = 0;
    struct node *nodes = xcalloc(count, sizeof *nodes);
    int16_t(*distances)[REACH] = xcalloc(count, sizeof *distances);
    for (uint32_t i = count; i-- > 0;)
        for (uint32_t ahead = 1; ahead < REACH && i + ahead < count; ahead++) {
            int32_t distance = distance_between(program->chip, &ops[i], &ops[i + ahead]);
            if ((distances[i][ahead] = (int16_t)MIN(distance, INT16_MAX)) < 0)
                continue;
            nodes[i].height = MAX(nodes[i].height, nodes[i + ahead].height + (uint32_t)distance);
            nodes[i + ahead].awaited++;
        }
    for (uint32_t place = 0; place < count; place++) {
        while (nodes[oldest].is_issued)
            oldest++;
        uint32_t best = oldest;
        for (uint32_t i = oldest + 1; i < MIN(oldest + REACH, count); i++) {
            uint32_t own = MAX(nodes[i].earliest, now), other = MAX(nodes[best].earliest, now);
            if (!nodes[i].is_issued && !nodes[i].awaited &&
                (own != other ? own < other : nodes[i].height > nodes[best].height))
                best = i;
        }
        now = MAX(now, nodes[best].earliest);
        nodes[best].is_issued = true;
        program->order[segment->first + place] = segment->first + best;
        for (uint32_t ahead = 1; ahead < REACH && best + ahead < count; ahead++)
            if (distances[best][ahead] >= 0) {
                nodes[best + ahead].earliest =
                    MAX(nodes[best + ahead].earliest, now + (uint32_t)distances[best][ahead]);
                nodes[best + ahead].awaited--;
            }
        now += ops[best].slots;
    }
    segment->cycles = now + latency_of(program->chip, &ops[count - 1]);
    free(nodes);
    free(distances);
}

void schedule_program(struct program *program)
{
    program->order = xcalloc(program->ops.count, sizeof *program->order);
    vec_each (segment, &program->segments)
        schedule_segment(program, segment);
}
