/* Conversions between types, between spaces, and between a register and its parts. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

static ALWAYS_INLINE double whole(double value, enum rounding rounding)
{
    return rounding == ROUND_NEAREST   ? nearbyint(value)
           : rounding == ROUND_TO_ZERO ? trunc(value)
           : rounding == ROUND_DOWN    ? floor(value)
                                       : ceil(value);
}

static ALWAYS_INLINE uint64_t integer_of_float(enum type to, double value, bool is_from_double)
{
    unsigned bits = type_bits(to) - type_is_signed(to);
    double limit = 2 * (double)(UINT64_C(1) << (bits - 1));
    if (isnan(value))
        return is_from_double || type_is_wide(to) ? UINT64_C(1) << (type_bits(to) - 1) : 0;
    if (value >= limit)
        return low_bits(bits);
    return type_is_signed(to) ? (uint64_t)(int64_t)(value > -limit ? value : -limit)
           : value > 0        ? (uint64_t)value
                              : 0;
}

static uint64_t saturated(enum type to, enum type from, uint64_t value)
{
    uint64_t most = low_bits(type_bits(to) - type_is_signed(to));
    if (type_is_signed(from) && (int64_t)value < 0)
        return type_is_signed(to) ? MAX(value, ~most) : 0;
    return MIN(value, most);
}

static ALWAYS_INLINE uint64_t converted(const struct op *op, enum type to, enum type from,
                                        uint64_t bits)
{
    if (type_is_float(from)) {
        double value = float_input(op, from, bits);
        value = op_has(op, FLAG_TO_INTEGER) ? whole(value, op->rounding) : value;
        return type_is_float(to) ? float_output(op, to, value)
                                 : integer_of_float(to, value, from == TYPE_f64);
    }
    bits = as_type(from, bits);
    if (!type_is_float(to))
        return as_type(to, op_has(op, FLAG_sat) ? saturated(to, from, bits) : bits);
    if (to == TYPE_f32)
        return float_output(op, to, type_is_signed(from) ? (float)(int64_t)bits : (float)bits);
    return float_output(op, to, type_is_signed(from) ? (double)(int64_t)bits : (double)bits);
}

/* Of two sources, the first goes into the upper half. */
static LANE_CLONES void run_any(struct warp *warp, const struct op *op, uint32_t mask)
{
    if (op->rounding)
        use_rounding(op->rounding);
    each_active_lane (lane, mask) {
        uint64_t low = lane_read(warp, op->operands[op->count - 1], lane),
                 result = converted(op, op->type, op->source_type, low);
        uint64_t high = op->count > 2 ? lane_read(warp, op->operands[1], lane)
                                      : low >> type_facts[op->source_type].bits % 64;
        if (type_facts[op->type].packed == 2)
            result |= converted(op, op->type, op->source_type, high) << type_facts[op->type].bits;
        lane_write(warp, op->operands[0], lane, result);
    }
    if (op->rounding)
        use_rounding(ROUND_NEAREST);
}

static const struct op nearest,
    truncating = {.flags = 1U << FLAG_TO_INTEGER, .rounding = ROUND_TO_ZERO};

/* clang-format off */
#define VECTORISED(X) \
    X(u64, u32, 64, 32, nearest) X(s64, s32, 64, 32, nearest) X(u32, u64, 32, 64, nearest) \
    X(u32, u16, 32, 32, nearest) X(u16, u32, 32, 32, nearest) X(u32, u8, 32, 32, nearest) \
    X(u64, u64, 64, 64, nearest) \
    X(f32, s32, 32, 32, nearest) X(f32, u32, 32, 32, nearest) X(s32, f32, 32, 32, truncating) \
    X(f64, f32, 64, 32, nearest) X(f32, f64, 32, 64, nearest) X(f64, s32, 64, 32, nearest) \
    X(f32, f16, 32, 32, nearest) X(f16, f32, 32, 32, nearest) \
    X(f32, bf16, 32, 32, nearest) X(bf16, f32, 32, 32, nearest)
/* clang-format on */

#define X(to, from, D, A, like) \
    static LANE_CLONES void run_##to##_##from(struct warp *warp, const struct op *op, \
                                              uint32_t mask) \
    { \
        const uint##A##_t *a = slot_of(warp, op->operands[1]); \
        uint##D##_t results[LANES]; \
        each_lane (lane) \
            results[lane] = (uint##D##_t)converted(&like, TYPE_##to, TYPE_##from, a[lane]); \
        lanes_commit(warp, op->operands[0], results, mask); \
    }
VECTORISED(X)
#undef X

static void run_pack(struct warp *warp, const struct op *op, uint32_t mask)
{
    unsigned bits = type_bits(op->type) / op->vector;
    each_active_lane (lane, mask) {
        uint64_t packed = 0;
        for (unsigned i = 0; i < op->vector; i++)
            packed |= (lane_read(warp, op->operands[1 + i], lane) & low_bits(bits)) << i * bits;
        lane_write(warp, op->operands[0], lane, packed);
    }
}

static void run_unpack(struct warp *warp, const struct op *op, uint32_t mask)
{
    unsigned bits = type_bits(op->type) / op->vector;
    each_active_lane (lane, mask) {
        uint64_t packed = lane_read(warp, op->operands[op->written], lane);
        for (unsigned i = 0; i < op->vector; i++)
            lane_write(warp, op->operands[i], lane, packed >> i * bits & low_bits(bits));
    }
}

static void run_space(struct warp *warp, const struct op *op, uint32_t mask)
{
    uint64_t window = window_of(op->space);
    each_active_lane (lane, mask) {
        uint64_t address = lane_read(warp, op->operands[1], lane);
        lane_write(warp, op->operands[0], lane,
                   op->opcode == OP_ISSPACEP ? space_of_generic(address) == op->space
                   : op_has(op, FLAG_to)     ? address - window
                                             : address + window);
    }
}

op_function *conversion_handler(const struct op *op)
{
    if (op->opcode == OP_PACK || op->opcode == OP_UNPACK)
        return op->opcode == OP_PACK ? run_pack : run_unpack;
    if (op->written != 1)
        return NULL;
    if (op->opcode == OP_CVTA && !window_of(op->space) && op_has_widths(op, 3))
        return run_u64_u64;
    if (op->opcode != OP_CVT)
        return run_space;
#define X(to, from, D, A, like) \
    if (op->type == TYPE_##to && op->source_type == TYPE_##from && \
        op->rounding == like.rounding && (op->flags & ~(1U << FLAG_ROUNDS)) == like.flags && \
        op_has_widths(op, D / 64 | A / 64 << 1)) \
        return run_##to##_##from;
    VECTORISED(X)
#undef X
    return type_bits(op->type) >= 8 && type_bits(op->source_type) >= 8 ? run_any : NULL;
}
