/* Comparing values, and choosing by the outcome. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

#define RELATION(a, b) (((a) < (b)) * IS_LESS | ((a) == (b)) * IS_EQUAL | ((a) > (b)) * IS_GREATER)

static unsigned relation_of(const struct op *op, enum type type, uint64_t a, uint64_t b)
{
    if (!type_is_float(type))
        return type_is_signed(type) ? RELATION((int64_t)as_type(type, a), (int64_t)as_type(type, b))
                                    : RELATION(as_type(type, a), as_type(type, b));
    double x = float_input(op, type, a), y = float_input(op, type, b);
    return isunordered(x, y) ? IS_UNORDERED : RELATION(x, y);
}

static bool combined(const struct op *op, bool own, bool other)
{
    return op->mode == WITH_AND   ? own && other
           : op->mode == WITH_OR  ? own || other
           : op->mode == WITH_XOR ? own != other
                                  : own;
}

static uint64_t truth_in(enum type type, unsigned bits)
{
    return type_is_float(type) ? float_bits(type, 1, ROUND_NEAREST, false) : low_bits(bits);
}

/* A second outcome is that of a pair's upper half, or else the first's opposite. */
static void run_any(struct warp *warp, const struct op *op, uint32_t mask)
{
    const uint32_t *sources = op->operands + op->written;
    enum type type = op->source_type;
    bool is_pair = type_facts[type].packed == 2;
    uint64_t truth = op->opcode == OP_SET ? truth_in(op->type, type_bits(op->type) >> is_pair) : 1;
    each_active_lane (lane, mask) {
        uint64_t a = lane_read(warp, sources[0], lane), b = lane_read(warp, sources[1], lane);
        bool other = lane_read(warp, sources[2], lane) & 1,
             holds = relation_of(op, type, a, b) & op->relation;
        bool first = combined(op, holds, other);
        bool second = combined(
            op, is_pair ? relation_of(op, type, a >> 16, b >> 16) & op->relation : !holds, other);
        if (op->written == 2)
            lane_write(warp, op->operands[1], lane, second);
        lane_write(warp, op->operands[0], lane,
                   op->opcode == OP_SETP ? first
                                         : first * truth | (is_pair && second) * truth << 16);
    }
}

#define VECTORISED(X) \
    X(s32, int32_t) X(u32, uint32_t) X(s64, int64_t) X(u64, uint64_t) X(f32, float) X(f64, double)

#define X(name, type) \
    static LANE_CLONES void run_##name(struct warp *warp, const struct op *op, uint32_t mask) \
    { \
        const type *a = slot_of(warp, op->operands[1]), *b = slot_of(warp, op->operands[2]); \
        uint32_t results[LANES], wanted = op->relation; \
        each_lane (lane) { \
            uint32_t relation = RELATION(a[lane], b[lane]); \
            results[lane] = ((relation ? relation : IS_UNORDERED) & wanted) != 0; \
        } \
        lanes_commit(warp, op->operands[0], results, mask); \
    }
VECTORISED(X)
#undef X

static void run_choice(struct warp *warp, const struct op *op, uint32_t mask)
{
    each_active_lane (lane, mask) {
        bool is_first =
            relation_of(op, op->source_type, lane_read(warp, op->operands[3], lane), 0) &
            (IS_EQUAL | IS_GREATER);
        lane_write(warp, op->operands[0], lane,
                   lane_read(warp, op->operands[is_first ? 1 : 2], lane));
    }
}

static void run_class_test(struct warp *warp, const struct op *op, uint32_t mask)
{
    each_active_lane (lane, mask) {
        double value = float_value(op->type, lane_read(warp, op->operands[1], lane));
        bool is_tiny = value != 0 && fabs(value) < (op->type == TYPE_f64 ? 0x1p-1022 : 0x1p-126);
        const bool answers[] = {false,         isfinite(value), isinf(value),
                                !isnan(value), isnan(value),    isfinite(value) && !is_tiny,
                                is_tiny};
        lane_write(warp, op->operands[0], lane, answers[op->mode]);
    }
}

op_function *comparison_handler(const struct op *op)
{
    if (op->opcode == OP_SLCT || op->opcode == OP_TESTP)
        return op->written != 1 ? NULL : op->opcode == OP_SLCT ? run_choice : run_class_test;
    enum type type = op->type == TYPE_b32 ? TYPE_u32 : op->type == TYPE_b64 ? TYPE_u64 : op->type;
#define X(name, real) \
    if (op->opcode == OP_SETP && type == TYPE_##name && !op->mode && !op->flags && \
        op_has_widths(op, sizeof(real) == 8 ? 6 : 0)) \
        return op->relation ? run_##name : NULL;
    VECTORISED(X)
#undef X
    return op->relation && (op->opcode == OP_SETP || !type_is_wide(op->type)) ? run_any : NULL;
}
