/* Values of every type, to and from their bits. Functions here fold to a few instructions when the
 * type is a constant. */
#pragma once

#include <fenv.h>
#include <math.h>

#include "sim/code/program.h"

static ALWAYS_INLINE uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Cut to the type's width, and extended again as its sign says. */
static ALWAYS_INLINE uint64_t as_type(enum type type, uint64_t bits)
{
    unsigned spare = (64 - type_bits(type)) % 64;
    if (type == TYPE_s32)
        return (uint64_t)(int32_t)bits;
    return type_is_signed(type) ? (uint64_t)((int64_t)(bits << spare) >> spare)
                                : bits & UINT64_MAX >> spare;
}

static ALWAYS_INLINE float bits_single(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static ALWAYS_INLINE uint32_t single_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static ALWAYS_INLINE float flushed(float value)
{
    uint32_t bits = single_bits(value);
    return bits_single(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

static ALWAYS_INLINE float half_value(uint32_t bits)
{
    uint32_t size = bits & 0x7fff;
    uint32_t wide =
        size >= 0x7c00 ? size << 13 | 0x7f800000 : single_bits(bits_single(size << 13) * 0x1p112f);
    return bits_single(wide | (bits & 0x8000) << 16);
}

/* Of a packed type, its lowest element. */
static ALWAYS_INLINE double float_value(enum type type, uint64_t bits)
{
    const struct type_facts *facts = &type_facts[type];
    if (facts->bits >= 32)
        return facts->bits == 64 ? bits_double((int64_t)bits) : bits_single((uint32_t)bits);
    if (facts->exponent_bits == 8)
        return bits_single((uint32_t)bits << 16);
    if (facts->exponent_bits == 5)
        return half_value((uint32_t)bits << (16 - facts->bits));
    return (bits & 0x7f) == 0x7f
               ? NAN
               : 256 * half_value((uint32_t)((bits & 0x80) << 8 | (bits & 0x7f) << 7));
}

static ALWAYS_INLINE bool rounds_up(enum rounding rounding, bool is_negative, uint64_t kept,
                                    uint64_t rest, uint64_t half)
{
    if (rounding == ROUND_NEAREST)
        return rest + (kept & 1) > half;
    return rounding == ROUND_AWAY ? rest >= half
                                  : rest && rounding == (is_negative ? ROUND_DOWN : ROUND_UP);
}

/* One element of any float type but f64. */
static ALWAYS_INLINE uint64_t float_bits(enum type type, double value, enum rounding rounding,
                                         bool stays_finite)
{
    int exponent_bits = type_facts[type].exponent_bits, unused = type == TYPE_tf32 ? 13 : 0;
    int width = type_facts[type].bits - unused, fraction_bits = width - 1 - exponent_bits;
    uint64_t bits = (uint64_t)double_bits(value), sign = bits >> 63;
    uint64_t infinity = exponent_bits == 4 ? 0x7f : low_bits(exponent_bits) << fraction_bits;
    int field = (int)(bits >> 52 & 0x7ff), exponent = field - 1023 + (1 << (exponent_bits - 1)) - 1;
    int shift = MIN(52 - fraction_bits + MAX(1 - exponent, 0), 62);
    uint64_t fraction = (bits & low_bits(52)) | (uint64_t)(field != 0) << 52,
             kept = fraction >> shift;
    kept += rounds_up(rounding, sign, kept, fraction & low_bits(shift), UINT64_C(1) << (shift - 1));
    uint64_t size = ((uint64_t)(MAX(exponent, 1) - 1) << fraction_bits) + kept;
    if (size >= infinity)
        size = infinity - (stays_finite || (field != 0x7ff && !rounds_up(rounding, sign, 1, 1, 1)));
    return (isnan(value) ? low_bits(width - 1) : sign << (width - 1) | size) << unused;
}

/* For the host's own arithmetic, until it is set back to ROUND_NEAREST. */
static inline void use_rounding(enum rounding rounding)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    fesetround(modes[rounding]);
}

/* An element as an instruction reads it, and as it writes it. */
static ALWAYS_INLINE double float_input(const struct op *op, enum type type, uint64_t bits)
{
    if (op_has(op, FLAG_ftz) && type == TYPE_f32)
        return flushed(bits_single((uint32_t)bits));
    return float_value(type, bits);
}

static ALWAYS_INLINE uint64_t float_output(const struct op *op, enum type type, double value)
{
    if (op_has(op, FLAG_sat))
        value = value > 0 ? fmin(value, 1) : 0;
    if (op_has(op, FLAG_relu) && value < 0)
        value = 0;
    if (type == TYPE_f32)
        return single_bits(op_has(op, FLAG_ftz) ? flushed((float)value) : (float)value);
    return type == TYPE_f64 ? (uint64_t)double_bits(value)
                            : float_bits(type, value, op->rounding, op_has(op, FLAG_satfinite));
}
