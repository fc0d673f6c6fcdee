/* A kernel and all that it calls, decoded.
 *
 * Every register, predicates too, is a slot with a value for each lane of a warp. So is every
 * constant, in a pool. Instructions lie in segments: runs that a warp enters only at the top. */
#pragma once

#include "base/arena.h"
#include "sim/chip.h"
#include "sim/ptx/module.h"

#define NOWHERE UINT32_MAX
#define ALL_LANES UINT32_MAX

enum { LANES = 32, SLOT_BYTES = LANES * sizeof(uint32_t) };

/* An operand is its slot's offset, with these in the low bits. */
enum { OPERAND_CONSTANT = 1, OPERAND_WIDE = 2, OPERAND_NEGATED = 4 };

/* clang-format off */
enum opcode {
    OP_UNSUPPORTED, OP_NOTHING, OP_MOV, OP_PACK, OP_UNPACK, OP_CLOCK, OP_CVT, OP_CVTA, OP_ISSPACEP,
    OP_SELP, OP_SLCT, OP_SETP, OP_SET, OP_TESTP,
    OP_ADD, OP_SUB, OP_MUL, OP_MAD, OP_DIV, OP_ABS, OP_NEG, OP_MIN, OP_MAX,
    OP_MUL_HIGH, OP_MUL_WIDE, OP_MAD_HIGH, OP_MAD_WIDE, OP_MUL24, OP_MAD24, OP_SAD, OP_REM,
    OP_POPC, OP_CLZ, OP_BFIND, OP_BREV, OP_BFE, OP_BFI, OP_BMSK, OP_SZEXT, OP_FNS, OP_DP4A, OP_DP2A,
    OP_PACKED,
    OP_AND, OP_OR, OP_XOR, OP_NOT, OP_CNOT, OP_LOP3, OP_SHL, OP_SHR, OP_SHF, OP_PRMT,
    OP_COPYSIGN, OP_RCP, OP_SQRT, OP_RSQRT, OP_SIN, OP_COS, OP_LG2, OP_EX2, OP_TANH,
    OP_LOAD, OP_STORE, OP_ATOMIC, OP_COPY, OP_COPY_COMMIT, OP_COPY_WAIT, OP_FENCE,
    OP_MBARRIER_INIT, OP_MBARRIER_ARRIVE, OP_MBARRIER_DROP, OP_MBARRIER_TEST, OP_MBARRIER_COPIES,
    OP_ACTIVEMASK, OP_SLEEP, OP_EVENT, OP_TRAP,
    /* The lanes of a warp meet at these, */
    OP_SHFL, OP_VOTE, OP_MATCH, OP_REDUX, OP_ELECT, OP_WARP_SYNC, OP_ARRIVE,
    OP_LDMATRIX, OP_STMATRIX, OP_MOVMATRIX, OP_WMMA_LOAD, OP_WMMA_STORE, OP_MMA,
    /* and these end a segment. */
    OP_BARRIER, OP_BRANCH, OP_CALL, OP_RETURN, OP_EXIT,
};

#define OP_FLAGS(X) \
    X(sat) X(satfinite) X(ftz) X(approx) X(full) X(relu) X(NaN) X(cc) X(clamp) X(shiftamt) X(to) \
    X(nc) X(cg) X(trans) X(red) X(arrive) X(noinc) X(parity) X(col) X(volatile)
/* clang-format on */

enum op_flag {
#define X(name) FLAG_##name,
    OP_FLAGS(X)
#undef X
        FLAG_CARRIES_IN,
    FLAG_ROUNDS, /* it names a rounding */
    FLAG_TO_INTEGER, /* and that is to a whole number */
    FLAG_PASSES_ARGUMENT, /* a load or store of a function's parameter */
    FLAG_IMPLIED, /* the return at a function's end */
};

enum rounding { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY };
enum relation { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };
/* The modes of atomics, of redux, and as far as they go of setp and of barriers. */
enum combination {
    WITH_NONE,
    WITH_AND,
    WITH_OR,
    WITH_XOR,
    WITH_ADD,
    WITH_MIN,
    WITH_MAX,
    WITH_INC,
    WITH_DEC,
    WITH_EXCH,
    WITH_CAS
};
enum packed {
    PACKED_ADD = 1,
    PACKED_SUB,
    PACKED_AVERAGE,
    PACKED_DISTANCE,
    PACKED_MIN,
    PACKED_MAX,
    PACKED_SET
};
enum fragment { FRAGMENT_A = 1, FRAGMENT_B, FRAGMENT_C };
enum builtin { BUILTIN_NONE, BUILTIN_PRINTF, BUILTIN_ASSERT, BUILTIN_MALLOC, BUILTIN_FREE };

/* Bytes in a call's frame, or among a kernel's parameters. */
struct extent {
    uint32_t offset, size;
};

struct extents {
    struct extent *items;
    size_t count, capacity;
};

struct call_site {
    uint32_t callee; /* NOWHERE if the first operand points to it */
    struct extents results, arguments;
};

struct matrix_shape {
    uint8_t m, n, k, b_type, c_type;
    uint8_t a_count, b_count; /* registers */
};

struct warp;
struct op;
typedef void op_function(struct warp *warp, const struct op *op, uint32_t mask);

struct op {
    op_function *run; /* NULL for those that end a segment */
    const uint32_t
        *operands; /* those written first; zeros follow the last. An address comes before a value */
    int64_t offset; /* of its address */
    uint32_t guard; /* an operand, or NOWHERE */
    uint32_t flags;
    uint8_t opcode, type, source_type, space, vector, rounding, relation, written, count;
    uint8_t mode; /* which of its opcode's choices it names, from 1 */

    /* As the machine would run it: see schedule.c. */
    uint8_t cost, slots; /* no slots if it is folded into another */
    uint8_t fused; /* how many adjacent accesses it stands for */

    union {
        struct extent targets; /* among the program's */
        struct call_site *call;
        struct matrix_shape shape;
        struct {
            uint8_t operation, parts;
        } packed;
        int64_t source_offset; /* of a copy */
        const char *refusal; /* why it is unsupported */
    };
    uint32_t segment, location, ptx_line;
    struct view text;
};

struct segment {
    uint32_t first, count, function;
    uint32_t rank; /* divergent lanes with the lowest go first, and so they come together again */
    uint32_t cycles; /* for a warp that is alone */
};

/* clang-format off */
enum special {
    SPECIAL_FRAME, SPECIAL_ZERO, SPECIAL_TID, SPECIAL_NTID, SPECIAL_CTAID, SPECIAL_NCTAID,
    SPECIAL_LANEID, SPECIAL_WARPID, SPECIAL_NWARPID, SPECIAL_SMID, SPECIAL_NSMID, SPECIAL_LANEMASK,
    SPECIAL_DYNAMIC_SHARED, SPECIAL_TOTAL_SHARED, SPECIAL_WORKSPACE,
};
/* clang-format on */

/* A register that has its value from the function's start. */
struct preset {
    uint32_t operand;
    enum special special;
    uint32_t detail; /* an offset, an axis, a relation to the lane, or a shift */
};

struct function {
    uint32_t entry; /* a segment; NOWHERE if it is not decoded */
    bool is_wanted;
    enum builtin builtin;
    uint32_t register_bytes, frame_bytes;
    uint32_t first_register; /* to number the slots of all functions apart */
    struct extents results, parameters;
    VEC(struct preset) presets;
};

/* A line of source, in a function that may be inlined at another. The first is unknown. */
struct source_place {
    const char *file;
    struct view function;
    uint32_t line, caller;
};

struct program {
    const struct module *module;
    const struct chip *chip;
    struct view name;
    struct function *kernel, *functions; /* as in the module */
    VEC(struct op) ops;
    VEC(struct segment) segments;
    VEC(uint32_t) targets; /* segments */
    VEC(struct source_place) places;
    uint32_t *order; /* each segment's instructions, as the machine would issue them */
    struct buffer constants;
    struct arena arena;
    uint32_t shared_bytes, parameter_bytes, slot_count;
    uint32_t registers; /* of a thread */
    bool needs_order; /* its blocks may see or show which of them ran first */
};

/* What cannot be run becomes an instruction that says so. `registers` is 0 for an estimate. */
struct program *program_decode(const struct module *module, const struct ptx_function *kernel,
                               const struct chip *chip, uint32_t registers, struct error *error);
void program_free(struct program *program);
/* The innermost of its places that is not in the toolkit's headers. */
const struct source_place *program_place_of(const struct program *program, const struct op *op);

static ALWAYS_INLINE bool op_has(const struct op *op, enum op_flag flag)
{
    return op->flags >> flag & 1;
}

static inline bool op_meets(const struct op *op)
{
    return op->opcode >= OP_SHFL && op->opcode <= OP_MMA;
}

static inline bool op_ends_segment(const struct op *op)
{
    return op->opcode >= OP_BARRIER;
}

static inline uint32_t operand_slot(uint32_t operand)
{
    return operand / SLOT_BYTES;
}
