/* Floating-point arithmetic. Approximate instructions give the exact result. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

/* A number comes before NaN, and -0 is less than 0. */
#define EXTREME(name, real) \
    static ALWAYS_INLINE real name(bool is_least, real a, real b) \
    { \
        bool is_less = (a < b) | ((a == b) & (__builtin_signbit(a) != 0)); \
        return isnan(b) | (!isnan(a) & (is_less == is_least)) ? a : b; \
    }
EXTREME(extreme_single, float)
EXTREME(extreme_double, double)

/* A double holds more than twice the bits of any other type, so rounding twice does no harm. */
static ALWAYS_INLINE double result_of(enum opcode code, double a, double b, double c)
{
    switch (code) {
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_MAD:
        return fma(a, b, c);
    case OP_DIV:
        return a / b;
    case OP_ABS:
        return fabs(a);
    case OP_NEG:
        return -a;
    case OP_MIN:
    case OP_MAX:
        return extreme_double(code == OP_MIN, a, b);
    case OP_COPYSIGN:
        return copysign(b, a);
    case OP_RCP:
        return 1 / a;
    case OP_SQRT:
        return sqrt(a);
    case OP_RSQRT:
        return 1 / sqrt(a);
    case OP_SIN:
        return sin(a);
    case OP_COS:
        return cos(a);
    case OP_LG2:
        return log2(a);
    case OP_EX2:
        return exp2(a);
    default:
        return tanh(a);
    }
}

static ALWAYS_INLINE float single_result(enum opcode code, float a, float b, float c)
{
    if (code == OP_MIN || code == OP_MAX)
        return extreme_single(code == OP_MIN, a, b);
    return code == OP_MAD   ? fmaf(a, b, c)
           : code == OP_EX2 ? exp2f(a)
                            : (float)result_of(code, a, b, c);
}

static ALWAYS_INLINE uint64_t element_result(const struct op *op, enum type type, uint64_t first,
                                             uint64_t second, uint64_t third)
{
    double a = float_input(op, type, first), b = float_input(op, type, second),
           c = float_input(op, type, third);
    if (op_has(op, FLAG_NaN) && isunordered(a, b))
        return float_output(op, type, NAN);
    return float_output(op, type,
                        type == TYPE_f32 ? single_result(op->opcode, (float)a, (float)b, (float)c)
                                         : result_of(op->opcode, a, b, c));
}

#define ANY(element) \
    static LANE_CLONES void run_any_##element(struct warp *warp, const struct op *op, \
                                              uint32_t mask) \
    { \
        if (op->rounding) \
            use_rounding(op->rounding); \
        each_active_lane (lane, mask) { \
            uint64_t a = lane_read(warp, op->operands[1], lane), \
                     b = lane_read(warp, op->operands[2], lane), \
                     c = lane_read(warp, op->operands[3], lane), \
                     result = element_result(op, TYPE_##element, a, b, c); \
            if (type_facts[op->type].packed == 2) \
                result |= element_result(op, TYPE_##element, a >> 16, b >> 16, c >> 16) << 16; \
            lane_write(warp, op->operands[0], lane, result); \
        } \
        if (op->rounding) \
            use_rounding(ROUND_NEAREST); \
    }
ANY(f16)
ANY(bf16)
ANY(f32)
ANY(f64)

/* clang-format off */
#define VECTORISED(X) \
    X(ADD) X(SUB) X(MUL) X(MAD) X(DIV) X(ABS) X(NEG) X(MIN) X(MAX) X(RCP) X(SQRT) X(RSQRT) X(EX2)
/* clang-format on */

#define HANDLER(name, bits, result) \
    static LANE_CLONES void name(struct warp *warp, const struct op *op, uint32_t mask) \
    { \
        const uint##bits##_t *a = slot_of(warp, op->operands[1]), \
                             *b = slot_of(warp, op->operands[2]), \
                             *c = slot_of(warp, op->operands[3]); \
        uint##bits##_t results[LANES]; \
        each_lane (lane) \
            results[lane] = result; \
        lanes_commit(warp, op->operands[0], results, mask); \
    }
#define SINGLES(read) \
    read(bits_single(a[lane])), read(bits_single(b[lane])), read(bits_single(c[lane]))
#define DOUBLE(slot) bits_double((int64_t)slot[lane])
#define X(code) \
    HANDLER(run_##code##_single, 32, single_bits(single_result(OP_##code, SINGLES()))) \
    HANDLER(run_##code##_flushed, 32, \
            single_bits(flushed(single_result(OP_##code, SINGLES(flushed))))) \
    HANDLER(run_##code##_double, 64, \
            (uint64_t)double_bits(result_of(OP_##code, DOUBLE(a), DOUBLE(b), DOUBLE(c))))
VECTORISED(X)
#undef X

op_function *float_handler(const struct op *op)
{
    const uint32_t harmless =
        1U << FLAG_ROUNDS | 1U << FLAG_approx | 1U << FLAG_full | 1U << FLAG_ftz;
    const struct type_facts *facts = &type_facts[op->type];
    bool is_plain = !(op->flags & ~harmless) && !op->rounding;
    if ((op->opcode > OP_MAX && op->opcode < OP_COPYSIGN) || facts->bits < 16 ||
        op->type == TYPE_tf32 || op->written != 1)
        return NULL;
#define X(code) \
    if (op->opcode == OP_##code && is_plain && op->type == TYPE_f32 && op_has_widths(op, 0)) \
        return op_has(op, FLAG_ftz) ? run_##code##_flushed : run_##code##_single; \
    if (op->opcode == OP_##code && is_plain && op->type == TYPE_f64 && op_has_widths(op, 15)) \
        return run_##code##_double;
    VECTORISED(X)
#undef X
    if (facts->bits == 16)
        return op->source_type != op->type ? NULL
               : facts->exponent_bits == 8 ? run_any_bf16
                                           : run_any_f16;
    return op->type == TYPE_f32 ? run_any_f32 : run_any_f64;
}
