/* Integer arithmetic, logic and moves. One function says what each does; the common ones get a
 * vectorised copy of it for their type. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

static ALWAYS_INLINE uint64_t high_product(enum type type, uint64_t a, uint64_t b)
{
    if (!type_is_wide(type))
        return a * b >> type_bits(type);
    return type_is_signed(type) ? (uint64_t)((__int128_t)(int64_t)a * (int64_t)b >> 64)
                                : (uint64_t)((__uint128_t)a * b >> 64);
}

static ALWAYS_INLINE bool is_less(enum type type, uint64_t a, uint64_t b)
{
    return type == TYPE_s32       ? (int32_t)a < (int32_t)b
           : type_is_signed(type) ? (int64_t)a < (int64_t)b
                                  : a < b;
}

/* Dividing by zero gives all ones, as GPUs do. */
static ALWAYS_INLINE uint64_t quotient(enum type type, uint64_t a, uint64_t b)
{
    if (!b || (type_is_signed(type) && b == UINT64_MAX))
        return b ? -a : UINT64_MAX;
    if (!type_is_wide(type))
        return (uint64_t)(int64_t)((double)(int64_t)a / (double)(int64_t)b);
    return type_is_signed(type) ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
}

static ALWAYS_INLINE uint64_t shifted(enum opcode code, enum type type, uint64_t a, uint32_t count)
{
    unsigned bits = type_bits(type);
    if (code == OP_SHR && type_is_signed(type))
        return bits == 32 ? (uint64_t)((int32_t)a >> MIN(count, 31))
                          : (uint64_t)((int64_t)a >> MIN(count, 63));
    if (bits == 32)
        return count >= 32 ? 0 : code == OP_SHL ? (uint32_t)a << count : (uint32_t)a >> count;
    return count >= bits ? 0 : code == OP_SHL ? a << count : a >> count;
}

static uint64_t reversed(uint64_t bits)
{
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return __builtin_bswap64((bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f));
}

static uint64_t extracted(enum type type, uint64_t a, unsigned position, unsigned length)
{
    unsigned bits = type_bits(type), taken = position < bits ? MIN(length, bits - position) : 0;
    bool is_negative =
        type_is_signed(type) && length && a >> MIN(position + length - 1, bits - 1) & 1;
    return (a >> MIN(position, 63) & low_bits(taken)) | (is_negative ? ~low_bits(taken) : 0);
}

static uint64_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset)
{
    uint32_t left = offset < 0 ? -(uint32_t)offset : (uint32_t)offset;
    for (uint32_t at = base; at < 32; at += offset < 0 ? UINT32_MAX : 1) {
        bool is_set = mask >> at & 1;
        if (!offset || (is_set && !--left))
            return is_set ? at : UINT32_MAX;
    }
    return UINT32_MAX;
}

static uint64_t permuted(const struct op *op, uint64_t bytes, uint32_t selectors)
{
    static const uint16_t patterns[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    uint64_t result = 0;
    selectors = op->mode ? patterns[op->mode - 1][selectors & 3] : selectors;
    for (unsigned at = 0; at < 32; at += 8, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << at;
    }
    return result;
}

static uint64_t dot_product(const struct op *op, uint64_t a, uint64_t b)
{
    bool is_of_two = op->opcode == OP_DP2A, is_signed = type_is_signed(op->type);
    enum type left = is_of_two ? (is_signed ? TYPE_s16 : TYPE_u16) : is_signed ? TYPE_s8 : TYPE_u8;
    uint64_t sum = 0;
    b >>= op->mode == 2 ? 16 : 0;
    for (unsigned i = 0; i < (is_of_two ? 2 : 4); i++)
        sum += as_type(left, a >> i * type_bits(left)) *
               as_type(type_is_signed(op->source_type) ? TYPE_s8 : TYPE_u8, b >> 8 * i);
    return sum;
}

static uint64_t packed_result(const struct op *op, uint64_t a, uint64_t b, uint64_t c)
{
    unsigned bits = 32U / op->packed.parts;
    int64_t least = type_is_signed(op->type) ? -(1 << (bits - 1)) : 0;
    uint64_t result = op->mode ? c : 0;
    for (unsigned at = 0; at < 32; at += bits) {
        int64_t x = (int64_t)extracted(op->source_type, a, at, bits),
                y = (int64_t)extracted(op->source_type, b, at, bits);
        unsigned relation = x < y ? IS_LESS : x > y ? IS_GREATER : IS_EQUAL;
        const int64_t parts[] = {[PACKED_ADD] = x + y,
                                 x - y,
                                 (x + y + (x + y >= 0)) >> 1,
                                 llabs(x - y),
                                 MIN(x, y),
                                 MAX(x, y),
                                 (op->relation & relation) != 0};
        int64_t part = parts[op->packed.operation];
        if (op_has(op, FLAG_sat))
            part = MIN(MAX(part, least), least + (1 << bits) - 1);
        result += op->mode ? (uint64_t)part : ((uint64_t)part & low_bits(bits)) << at;
    }
    return as_type(TYPE_s32, result);
}

static uint64_t by_table(uint64_t table, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        result |=
            table >> row & 1 ? (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) : 0;
    return result;
}

static uint64_t bit_result(const struct op *op, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    enum type type = op->type;
    unsigned bits = type_bits(type), wrap = op_has(op, FLAG_clamp) ? UINT32_MAX : 31;
    uint64_t field = low_bits(d & 0xff) << (c & 63), pair = b << 32 | (uint32_t)a;
    uint64_t size = type_is_signed(type) && (int64_t)a < 0 ? ~a : a;
    unsigned length = size ? 64 - (unsigned)__builtin_clzll(size) : 0;
    switch (op->opcode) {
    case OP_POPC:
        return (uint64_t)__builtin_popcountll(a);
    case OP_CLZ:
        return bits - length;
    case OP_BFIND:
        return op_has(op, FLAG_shiftamt) && length ? bits - length : length - 1;
    case OP_BREV:
        return reversed(a) >> (64 - bits);
    case OP_BFE:
        return extracted(type, a, b & 0xff, c & 0xff);
    case OP_BFI:
        return (c & 0xff) >= bits ? b : (b & ~field) | (a << (c & 63) & field);
    case OP_BMSK:
        return (a & wrap) >= 32 ? 0 : low_bits((unsigned)b & wrap) << (a & wrap);
    case OP_SZEXT:
        return extracted(type, a, 0, MIN((unsigned)b & wrap, 32));
    case OP_FNS:
        return nth_set_bit((uint32_t)a, (uint32_t)b, (int32_t)c);
    case OP_DP4A:
    case OP_DP2A:
        return dot_product(op, a, b) + c;
    case OP_PACKED:
        return packed_result(op, a, b, c);
    case OP_LOP3:
        return by_table(d, a, b, c);
    case OP_SHF:
        return op->mode == 1 ? pair << MIN(c & wrap, 32) >> 32 : pair >> MIN(c & wrap, 32);
    case OP_PRMT:
        return permuted(op, pair, (uint32_t)c);
    default:
        a = extracted(type, a, 0, 24) * extracted(type, b, 0, 24);
        return (op->mode == 2 ? a >> 16 : a) + (op->opcode == OP_MAD24 ? c : 0);
    }
}

static ALWAYS_INLINE uint64_t result_of(enum opcode code, enum type type, const struct op *op,
                                        uint64_t a, uint64_t given, uint64_t c, uint64_t d)
{
    uint64_t b = as_type(type, given);
    a = as_type(type, a);
    switch (code) {
    case OP_MOV:
        return a;
    case OP_SELP:
        return c & 1 ? a : b;
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
    case OP_MUL_WIDE:
        return a * b;
    case OP_MAD:
    case OP_MAD_WIDE:
        return a * b + c;
    case OP_MUL_HIGH:
        return high_product(type, a, b);
    case OP_MAD_HIGH:
        return high_product(type, a, b) + c;
    case OP_DIV:
        return quotient(type, a, b);
    case OP_REM:
        return b ? a - quotient(type, a, b) * b : UINT64_MAX;
    case OP_SAD:
        return c + (is_less(type, a, b) ? b - a : a - b);
    case OP_ABS:
        return is_less(type, a, 0) ? -a : a;
    case OP_NEG:
        return -a;
    case OP_MIN:
        return is_less(type, a, b) ? a : b;
    case OP_MAX:
        return is_less(type, a, b) ? b : a;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_NOT:
        return as_type(type, ~a);
    case OP_CNOT:
        return !a;
    case OP_SHL:
    case OP_SHR:
        return shifted(code, type, a, (uint32_t)given);
    default:
        return bit_result(op, a, b, c, d);
    }
}

/* A subtraction adds the complement, so its carry means no borrow; nvcc's own code relies on that.
 */
static uint64_t with_carry(struct warp *warp, const struct op *op, unsigned lane, uint64_t a,
                           uint64_t b, uint64_t c)
{
    uint64_t all = low_bits(type_bits(op->type)),
             carry = op_has(op, FLAG_CARRIES_IN) ? warp->carries >> lane & 1 : op->opcode == OP_SUB;
    if (op->opcode == OP_MAD || op->opcode == OP_MAD_HIGH) {
        a = result_of(op->opcode, op->type, op, a, b, 0, 0);
        b = c;
    }
    __uint128_t sum = (__uint128_t)(a & all) + ((op->opcode == OP_SUB ? ~b : b) & all) + carry;
    if (op_has(op, FLAG_cc))
        warp->carries = (warp->carries & ~(1U << lane)) | (uint32_t)(sum > all) << lane;
    return (uint64_t)sum;
}

static void run_any(struct warp *warp, const struct op *op, uint32_t mask)
{
    each_active_lane (lane, mask) {
        uint64_t a = lane_read(warp, op->operands[1], lane),
                 b = lane_read(warp, op->operands[2], lane),
                 c = lane_read(warp, op->operands[3], lane);
        uint64_t result = op_has(op, FLAG_cc) || op_has(op, FLAG_CARRIES_IN)
                              ? with_carry(warp, op, lane, a, b, c)
                              : result_of(op->opcode, op->type, op, a, b, c,
                                          lane_read(warp, op->operands[4], lane));
        if (op_has(op, FLAG_sat) && op->opcode == OP_MAD_HIGH)
            result = as_type(TYPE_s32, result - c) + as_type(TYPE_s32, c);
        if (op_has(op, FLAG_sat) || op_has(op, FLAG_relu))
            result = (uint64_t)MIN(MAX((int64_t)result, op_has(op, FLAG_relu) ? 0 : INT32_MIN),
                                   INT32_MAX);
        lane_write(warp, op->operands[0], lane, result);
    }
}

/* The opcode, the type, and the bits of the result and of three sources. */
/* clang-format off */
#define IN_BOTH_WIDTHS(X, code, class) X(code, class##32, 32, 32, 32, 32) X(code, class##64, 64, 64, 64, 64)
#define VECTORISED(X) \
    IN_BOTH_WIDTHS(X, MOV, b) IN_BOTH_WIDTHS(X, ADD, b) IN_BOTH_WIDTHS(X, SUB, b) \
    IN_BOTH_WIDTHS(X, MUL, b) IN_BOTH_WIDTHS(X, MAD, b) IN_BOTH_WIDTHS(X, NEG, b) \
    IN_BOTH_WIDTHS(X, AND, b) IN_BOTH_WIDTHS(X, OR, b) IN_BOTH_WIDTHS(X, XOR, b) \
    IN_BOTH_WIDTHS(X, NOT, b) X(NOT, pred, 32, 32, 32, 32) \
    X(SELP, b32, 32, 32, 32, 32) X(SELP, b64, 64, 64, 64, 32) \
    X(SHL, b32, 32, 32, 32, 32) X(SHL, b64, 64, 64, 32, 32) \
    X(SHR, b32, 32, 32, 32, 32) X(SHR, b64, 64, 64, 32, 32) \
    X(SHR, s32, 32, 32, 32, 32) X(SHR, s64, 64, 64, 32, 32) \
    X(MIN, b32, 32, 32, 32, 32) X(MIN, s32, 32, 32, 32, 32) \
    X(MAX, b32, 32, 32, 32, 32) X(MAX, s32, 32, 32, 32, 32) X(ABS, s32, 32, 32, 32, 32) \
    X(MUL_WIDE, b32, 64, 32, 32, 32) X(MUL_WIDE, s32, 64, 32, 32, 32) \
    X(MAD_WIDE, b32, 64, 32, 32, 64) X(MAD_WIDE, s32, 64, 32, 32, 64) \
    X(MUL_HIGH, b32, 32, 32, 32, 32) X(MUL_HIGH, s32, 32, 32, 32, 32) \
    X(DIV, b32, 32, 32, 32, 32) X(DIV, s32, 32, 32, 32, 32) \
    X(REM, b32, 32, 32, 32, 32) X(REM, s32, 32, 32, 32, 32)
/* clang-format on */

#define X(code, type, D, A, B, C) \
    static LANE_CLONES void run_##code##_##type(struct warp *warp, const struct op *op, \
                                                uint32_t mask) \
    { \
        const uint##A##_t *a = slot_of(warp, op->operands[1]); \
        const uint##B##_t *b = slot_of(warp, op->operands[2]); \
        const uint##C##_t *c = slot_of(warp, op->operands[3]); \
        uint##D##_t results[LANES]; \
        each_lane (lane) \
            results[lane] = \
                (uint##D##_t)result_of(OP_##code, TYPE_##type, op, a[lane], b[lane], c[lane], 0); \
        lanes_commit(warp, op->operands[0], results, mask); \
    }
VECTORISED(X)
#undef X

/* The type whose handler gives the same bits. */
static enum type plain_type(const struct op *op)
{
    enum opcode code = op->opcode;
    bool ignores_high_bits = code == OP_MOV || code == OP_SELP || code == OP_ADD ||
                             code == OP_SUB || code == OP_MUL || code == OP_MAD || code == OP_NEG ||
                             (code >= OP_AND && code <= OP_XOR);
    if (!ignores_high_bits &&
        (type_bits(op->type) < 32 || (type_is_signed(op->type) && code != OP_SHL)))
        return op->type;
    return type_is_wide(op->type) ? TYPE_b64 : TYPE_b32;
}

op_function *integer_handler(const struct op *op)
{
    if (op->opcode > OP_PRMT || op->written != 1)
        return NULL;
#define X(code, type, D, A, B, C) \
    if (op->opcode == OP_##code && plain_type(op) == TYPE_##type && !op->flags && \
        op_has_widths(op, D / 64 | A / 64 << 1 | B / 64 << 2 | C / 64 << 3)) \
        return run_##code##_##type;
    VECTORISED(X)
#undef X
    return run_any;
}
