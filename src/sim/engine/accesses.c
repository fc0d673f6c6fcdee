/* Loads, stores, atomics, asynchronous copies and barriers in memory. All take effect at once. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

static ALWAYS_INLINE void open_access(struct warp *warp, const struct op *op, uint32_t mask,
                                      uint32_t size, enum access_kind kind, struct access *access)
{
    access->mask = mask;
    access->size = size;
    access->space = op->space;
    access->kind = kind;
    access_begin(warp, access, op->operands[op->written], op->offset);
    access_locate(warp, op, access);
}

static uint64_t fetch(const char *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

/* The bits in memory, and those of the registers. */
#define WIDTHS(X) X(8, 32) X(16, 32) X(32, 32) X(64, 64) X(8, 64) X(16, 64) X(32, 64)

#define X(M, R) \
    static LANE_CLONES void run_load_##M##_##R(struct warp *warp, const struct op *op, \
                                               uint32_t mask) \
    { \
        struct access access; \
        uint##R##_t results[LANES], \
            sign = type_is_signed(op->type) ? (uint##R##_t)1 << (M - 1) : 0; \
        open_access(warp, op, mask, M / 8 * op->vector, ACCESS_READ, &access); \
        warp->polls += op_has(op, FLAG_volatile); \
        for (size_t i = 0; i < op->vector; i++) { \
            each_lane (lane) \
                results[lane] = (((const uint##M##_t *)access.bytes[lane])[i] ^ sign) - sign; \
            lanes_commit(warp, op->operands[i], results, mask); \
        } \
    } \
    static LANE_CLONES void run_store_##M##_##R(struct warp *warp, const struct op *op, \
                                                uint32_t mask) \
    { \
        struct access access; \
        open_access(warp, op, mask, M / 8 * op->vector, ACCESS_WRITE, &access); \
        if (op->space != SPACE_LOCAL) \
            warp_note_write(warp); \
        for (size_t i = 0; i < op->vector; i++) { \
            const uint##R##_t *values = slot_of(warp, op->operands[1 + i]); \
            each_active_lane (lane, mask) \
                ((uint##M##_t *)access.bytes[lane])[i] = (uint##M##_t)values[lane]; \
        } \
    }
WIDTHS(X)
#undef X

/* For registers of mixed widths, as when some of a vector goes to the sink. */
static void run_any_transfer(struct warp *warp, const struct op *op, uint32_t mask)
{
    struct access access;
    size_t size = type_bytes(op->type);
    open_access(warp, op, mask, (uint32_t)size * op->vector,
                op->written ? ACCESS_READ : ACCESS_WRITE, &access);
    warp->polls += op_has(op, FLAG_volatile);
    if (!op->written)
        warp_note_write(warp);
    each_active_lane (lane, mask)
        for (size_t i = 0; i < op->vector; i++) {
            char *at = access.bytes[lane] + i * size;
            if (op->written)
                lane_write(warp, op->operands[i], lane, as_type(op->type, fetch(at, size)));
            else
                memcpy(at, &(uint64_t){lane_read(warp, op->operands[1 + i], lane)}, size);
        }
}

/* A kernel's parameter is the same for all lanes, and nearly every kernel begins with several. */
static LANE_CLONES void run_parameter(struct warp *warp, const struct op *op, uint32_t mask)
{
    const struct grid *grid = warp->block->grid;
    uint64_t offset = lane_read(warp, op->operands[1], 0) + (uint64_t)op->offset,
             size = type_bytes(op->type);
    if (UNLIKELY(offset >= grid->program->parameter_bytes ||
                 offset + size > grid->program->parameter_bytes || mask != ALL_LANES)) {
        run_any_transfer(warp, op, mask);
        return;
    }
    uint64_t value = as_type(op->type, fetch(grid->parameters + offset, size)),
             *wide = slot_of(warp, op->operands[0]);
    if (op->operands[0] & OPERAND_WIDE)
        each_lane (lane)
            wide[lane] = value;
    else
        each_lane (lane)
            ((uint32_t *)wide)[lane] = (uint32_t)value;
}

static uint64_t float_atomic(const struct op *op, uint64_t old, uint64_t given)
{
    uint64_t result = 0;
    for (unsigned at = 0; at < type_bits(op->type); at += type_facts[op->type].bits) {
        double a = float_value(op->type, old >> at), b = float_value(op->type, given >> at);
        result |= float_output(op, op->type,
                               op->mode == WITH_MIN   ? fmin(a, b)
                               : op->mode == WITH_MAX ? fmax(a, b)
                                                      : a + b)
                  << at;
    }
    return result;
}

static uint64_t atomic_result(const struct op *op, uint64_t old, uint64_t given,
                              uint64_t replacement)
{
    bool is_less = type_is_signed(op->type) ? (int64_t)old < (int64_t)given : old < given;
    if (type_is_float(op->type))
        return float_atomic(op, old, given);
    switch (op->mode) {
    case WITH_AND:
        return old & given;
    case WITH_OR:
        return old | given;
    case WITH_XOR:
        return old ^ given;
    case WITH_ADD:
        return old + given;
    case WITH_MIN:
        return is_less ? old : given;
    case WITH_MAX:
        return is_less ? given : old;
    case WITH_INC:
        return is_less ? old + 1 : 0;
    case WITH_DEC:
        return !old || old > given ? given : old - 1;
    case WITH_EXCH:
        return given;
    default:
        return old == given ? replacement : old;
    }
}

/* A kernel with global atomics runs on one thread of the host. */
static void run_atomic(struct warp *warp, const struct op *op, uint32_t mask)
{
    const uint32_t *values = op->operands + op->written + 1;
    struct access access;
    size_t size = type_bytes(op->type);
    bool has_changed = false;
    open_access(warp, op, mask, (uint32_t)size, ACCESS_ATOMIC, &access);
    each_active_lane (lane, mask) {
        uint64_t old = as_type(op->type, fetch(access.bytes[lane], size));
        uint64_t new = atomic_result(op, old, as_type(op->type, lane_read(warp, values[0], lane)),
                                     lane_read(warp, values[1], lane));
        memcpy(access.bytes[lane], &new, size);
        has_changed |= as_type(op->type, new) != old;
        if (op->written)
            lane_write(warp, op->operands[0], lane, old);
    }
    warp->polls++;
    if (has_changed)
        warp_note_write(warp);
}

/* The source may be shorter, or empty and then invalid; zeros fill the rest. */
static void run_copy(struct warp *warp, const struct op *op, uint32_t mask)
{
    uint32_t size = (uint32_t)lane_read(warp, op->operands[2], 0), sizes[LANES] = {0}, whole = 0;
    struct access to, from = {.size = size, .space = SPACE_GLOBAL, .kind = ACCESS_READ};
    if (size != 4 && size != 8 && size != 16)
        warp_fault(warp, op, first_lane(mask), FAULT_UNSUPPORTED,
                   "a copy takes 4, 8 or 16 bytes, not %u", size);
    each_active_lane (lane, mask) {
        uint32_t given =
            op->count > 3 + op->mode ? (uint32_t)lane_read(warp, op->operands[3], lane) : size;
        sizes[lane] = op->source_type == TYPE_pred ? (given ? 0 : size) : MIN(given, size);
        whole |= (uint32_t)(sizes[lane] == size) << lane;
    }
    if ((from.mask = whole)) {
        access_begin(warp, &from, op->operands[1], op->source_offset);
        access_locate(warp, op, &from);
    }
    open_access(warp, op, mask, size, ACCESS_WRITE, &to);
    warp_note_write(warp);
    each_active_lane (lane, whole)
        memmove(to.bytes[lane], from.bytes[lane], size);
    each_active_lane (lane, mask & ~whole)
        for (uint32_t i = 0; i < size; i++) {
            uint64_t address =
                lane_read(warp, op->operands[1], lane) + (uint64_t)op->source_offset + i;
            to.bytes[lane][i] =
                (char)(i < sizes[lane] ? *lane_locate(warp, op, lane, address, 1) : 0);
        }
}

struct memory_barrier {
    uint32_t expected : 31, phase : 1, pending;
};

static uint64_t use_barrier(const struct op *op, struct memory_barrier *barrier, uint32_t given)
{
    uint32_t phase = barrier->phase,
             arrivals =
                 op->count > 2 ? given : op->opcode != OP_MBARRIER_COPIES || op_has(op, FLAG_noinc);
    if (op->opcode == OP_MBARRIER_TEST)
        return phase != (given & 1);
    if (op->opcode == OP_MBARRIER_INIT) {
        *barrier = (struct memory_barrier){given & INT32_MAX, 0, given};
        return 0;
    }
    barrier->expected =
        (barrier->expected - (op->opcode == OP_MBARRIER_DROP ? arrivals : 0)) & INT32_MAX;
    if (arrivals && !(barrier->pending -= arrivals))
        *barrier = (struct memory_barrier){barrier->expected, !phase, barrier->expected};
    return phase;
}

static void run_memory_barrier(struct warp *warp, const struct op *op, uint32_t mask)
{
    struct access access;
    open_access(warp, op, mask, sizeof(struct memory_barrier), ACCESS_WRITE, &access);
    warp->polls++;
    if (op->opcode != OP_MBARRIER_TEST)
        warp_note_write(warp);
    each_active_lane (lane, mask) {
        uint64_t result =
            use_barrier(op, (struct memory_barrier *)access.bytes[lane],
                        (uint32_t)lane_read(warp, op->operands[op->written + 1], lane));
        if (op->written)
            lane_write(warp, op->operands[0], lane, result);
    }
}

op_function *access_handler(const struct op *op)
{
    if (op->opcode >= OP_COPY)
        return op->opcode == OP_COPY ? run_copy : run_memory_barrier;
    if (type_bits(op->type) < 8 || !op->type)
        return NULL;
    if (op->opcode == OP_ATOMIC)
        return op->mode && op->written < 2 ? run_atomic : NULL;
    if (op->written == 1 && op->space == SPACE_PARAM && (op->operands[1] & OPERAND_CONSTANT))
        return run_parameter;
    const uint32_t *values = op->operands + !op->written;
    for (size_t i = 1; i < op->vector; i++)
        if ((values[i] ^ values[0]) & OPERAND_WIDE)
            return run_any_transfer;
#define X(M, R) \
    if (type_bits(op->type) == M && (values[0] & OPERAND_WIDE ? 64 : 32) == R) \
        return op->written ? run_load_##M##_##R : run_store_##M##_##R;
    WIDTHS(X)
#undef X
    return run_any_transfer;
}
