/* PTX's types and state spaces. */
#pragma once

#include "base/view.h"

enum type_class { CLASS_BITS, CLASS_UNSIGNED, CLASS_SIGNED, CLASS_FLOAT };

/* The name, the class, an element's bits, how many are packed, and the bits of its exponent. */
/* clang-format off */
#define PTX_TYPES(X) \
    X(none, BITS, 32, 1, 0) X(pred, BITS, 1, 1, 0) \
    X(b8, BITS, 8, 1, 0) X(b16, BITS, 16, 1, 0) X(b32, BITS, 32, 1, 0) X(b64, BITS, 64, 1, 0) \
    X(u4, UNSIGNED, 4, 1, 0) X(u8, UNSIGNED, 8, 1, 0) X(u16, UNSIGNED, 16, 1, 0) \
    X(u32, UNSIGNED, 32, 1, 0) X(u64, UNSIGNED, 64, 1, 0) \
    X(s4, SIGNED, 4, 1, 0) X(s8, SIGNED, 8, 1, 0) X(s16, SIGNED, 16, 1, 0) \
    X(s32, SIGNED, 32, 1, 0) X(s64, SIGNED, 64, 1, 0) \
    X(f16, FLOAT, 16, 1, 5) X(f16x2, FLOAT, 16, 2, 5) \
    X(bf16, FLOAT, 16, 1, 8) X(bf16x2, FLOAT, 16, 2, 8) \
    X(e4m3, FLOAT, 8, 1, 4) X(e4m3x2, FLOAT, 8, 2, 4) \
    X(e5m2, FLOAT, 8, 1, 5) X(e5m2x2, FLOAT, 8, 2, 5) \
    X(tf32, FLOAT, 32, 1, 8) X(f32, FLOAT, 32, 1, 8) X(f64, FLOAT, 64, 1, 11)
/* clang-format on */

enum type {
#define X(name, ...) TYPE_##name,
    PTX_TYPES(X)
#undef X
        TYPE_COUNT
};

static const struct type_facts {
    const char *name;
    uint8_t class, bits, packed, exponent_bits;
} type_facts[] = {
#define X(name, class, ...) {#name, CLASS_##class, __VA_ARGS__},
    PTX_TYPES(X)
#undef X
};

enum space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONST,
    SPACE_PARAM,
    SPACE_COUNT
};

/* Of a word without its dot. They give TYPE_none and SPACE_GENERIC for any other. */
enum type type_named(struct view word);
enum space space_named(struct view word);
extern const char *const space_names[SPACE_COUNT];

static ALWAYS_INLINE unsigned type_bits(enum type type)
{
    return type_facts[type].bits * type_facts[type].packed;
}

static ALWAYS_INLINE unsigned type_bytes(enum type type)
{
    return (type_bits(type) + 7) / 8;
}

static ALWAYS_INLINE bool type_is_wide(enum type type)
{
    return type_bits(type) == 64;
}

static ALWAYS_INLINE bool type_is_float(enum type type)
{
    return type_facts[type].class == CLASS_FLOAT;
}

static ALWAYS_INLINE bool type_is_signed(enum type type)
{
    return type_facts[type].class == CLASS_SIGNED;
}

/* The integer of twice the width, for 16 and 32 bits. */
static ALWAYS_INLINE enum type type_doubled(enum type type)
{
    return type_bits(type) == 16 || type_bits(type) == 32 ? type + !type_is_float(type) : type;
}
