/* A running block and its warps. Lanes that have diverged are separate strands, each of which can
 * wait for another, as on any GPU since Volta. */
#pragma once

#include <setjmp.h>

#include "sim/engine/grid.h"

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define LANE_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define LANE_CLONES
#endif

#define each_lane(lane) for (unsigned lane = 0; lane < LANES; lane++)
#define each_active_lane(lane, mask) \
    for (uint32_t left_ = (mask), lane; left_ && (lane = (uint32_t)__builtin_ctz(left_), true); \
         left_ &= left_ - 1)

enum { BARRIERS = 16, WINDOW_SHIFT = 56, FIRST_WINDOW = 0x70 };

/* One call of a function, by some lanes. */
struct activation {
    char *registers;
    const struct function *function;
    struct activation *caller;
    const struct op *call;
    uint32_t frame; /* where it begins in each lane's local memory */
    uint32_t depth, lanes; /* that have not left it */
};

enum strand_state { STRAND_READY, STRAND_YIELDING, STRAND_AT_MEETING, STRAND_AT_BARRIER };

struct strand {
    struct activation *activation;
    const struct op *barrier;
    uint32_t segment, mask;
    enum strand_state state;
    bool has_met; /* so its segment's first instruction has been run */
};

struct warp {
    char *slots[2]; /* the running strand's registers, and the constants */
    struct block *block;
    struct trace *trace; /* may be NULL */
    struct activation *activation; /* likewise the running strand's */
    uint32_t index, live, carries, strand_count;
    uint32_t polls; /* reads that wait for a change, since it last wrote */
    uint32_t barrier; /* at which it has arrived, or NOWHERE */
    uint64_t clock;
    char *locals;
    uint32_t local_bytes; /* of each lane */
    uint32_t present; /* at a meeting */
    uint64_t offered[LANES]; /* there */
    struct activation kernel;
    struct strand strands[LANES];
};

struct worker {
    struct grid *grid;
    struct segment_count *counts;
    const struct region *region; /* that was used last */
    uint32_t turns;
    jmp_buf escape;
};

struct block {
    struct worker *worker;
    struct grid *grid;
    uint64_t index, instructions, writes;
    char *shared;
    uint32_t shared_bytes, warp_count, live_warps;
    bool is_in_first_wave;
    struct barrier {
        uint32_t arrived, needed; /* warps; the second is 0 for all */
        uint32_t threads, votes;
        const struct op *first;
    } barriers[BARRIERS];
    struct warp warps[];
};

/* control.c. It gives false if the warp could not run at all, or only waited for others. */
void warp_start(struct warp *warp);
bool warp_run(struct warp *warp);
void warp_free_calls(struct warp *warp);

/* calls.c */
void activation_prepare(struct warp *warp, struct activation *activation);
void warp_call(struct warp *warp, struct strand *strand, const struct op *op, uint32_t mask);
void warp_return(struct warp *warp, struct strand *strand, uint32_t mask);
void warp_leave(struct warp *warp, struct activation *activation, uint32_t mask);
/* builtins.c */
void warp_call_builtin(struct warp *warp, const struct op *op, enum builtin builtin, uint32_t mask);

/* meetings.c */
bool strand_may_meet(struct warp *warp, const struct strand *strand, const struct op *op);
bool warp_hold_meetings(struct warp *warp);
void warp_reach_barrier(struct warp *warp);
void block_release_barriers(struct block *block);
_Noreturn void block_report_deadlock(struct block *block);

/* grid.c: ends the kernel. */
_Noreturn void warp_fault(struct warp *warp, const struct op *op, unsigned lane, enum fault fault,
                          const char *format, ...) PRINTF_LIKE(5, 6);

/* Where some lanes read or write. Lanes that are not among them repeat the first that is. */
struct access {
    uint64_t addresses[LANES];
    char *bytes[LANES];
    uint32_t mask, size;
    enum space space;
    enum access_kind kind; /* as if it were global */
};

/* addressing.c. Each faults unless all is within bounds and aligned. */
void access_begin(struct warp *warp, struct access *access, uint32_t base, int64_t offset);
void access_locate(struct warp *warp, const struct op *op, struct access *access);
char *lane_locate(struct warp *warp, const struct op *op, unsigned lane, uint64_t address,
                  uint32_t size);
/* trace.c. The access is of one space, and not generic. */
void access_note(struct warp *warp, const struct op *op, const struct access *access);
void trace_add_barrier(struct warp *warp, const struct op *op, uint32_t number, bool waits);

static inline uint64_t window_of(enum space space)
{
    return space == SPACE_SHARED || space == SPACE_LOCAL || space == SPACE_PARAM
               ? (uint64_t)(FIRST_WINDOW + space) << WINDOW_SHIFT
               : 0;
}

static inline enum space space_of_generic(uint64_t address)
{
    uint64_t space = (address >> WINDOW_SHIFT) - FIRST_WINDOW;
    return space < SPACE_COUNT && window_of((enum space)space) ? (enum space)space : SPACE_GLOBAL;
}

static ALWAYS_INLINE void *slot_of(const struct warp *warp, uint32_t operand)
{
    return warp->slots[operand & OPERAND_CONSTANT] + (operand & -SLOT_BYTES);
}

static ALWAYS_INLINE uint64_t lane_read(const struct warp *warp, uint32_t operand, unsigned lane)
{
    const void *slot = slot_of(warp, operand);
    return (operand & OPERAND_WIDE ? ((const uint64_t *)slot)[lane]
                                   : ((const uint32_t *)slot)[lane]) ^
           (operand / OPERAND_NEGATED & 1);
}

static ALWAYS_INLINE void lane_write(const struct warp *warp, uint32_t operand, unsigned lane,
                                     uint64_t value)
{
    if (operand & OPERAND_WIDE)
        ((uint64_t *)slot_of(warp, operand))[lane] = value;
    else
        ((uint32_t *)slot_of(warp, operand))[lane] = (uint32_t)value;
}

/* Stores an array of results in the lanes that are active. */
#define lanes_commit(warp, operand, results, mask) \
    do { \
        __typeof__(*(results)) *slot_ = slot_of(warp, operand); \
        if (UNLIKELY((mask) != ALL_LANES)) \
            each_lane (lane_) \
                (results)[lane_] ^= ((results)[lane_] ^ slot_[lane_]) & \
                                    (((__typeof__(*(results)))(mask) >> lane_ & 1) - 1); \
        each_lane (lane_) \
            slot_[lane_] = (results)[lane_]; \
    } while (0)

/* Those of the mask for which the instruction's predicate holds. */
static ALWAYS_INLINE uint32_t lanes_enabled(const struct warp *warp, const struct op *op,
                                            uint32_t mask)
{
    if (LIKELY(op->guard == NOWHERE))
        return mask;
    const uint32_t *values = slot_of(warp, op->guard);
    uint32_t holds = 0;
    each_lane (lane)
        holds |= (values[lane] & 1) << lane;
    return mask & (op->guard & OPERAND_NEGATED ? ~holds : holds);
}

static inline unsigned first_lane(uint32_t mask)
{
    return (unsigned)__builtin_ctz(mask);
}

static inline void strand_enter(struct warp *warp, const struct strand *strand)
{
    warp->activation = strand->activation;
    warp->slots[0] = strand->activation->registers;
}

/* Moves those lanes to a strand of their own, which it gives; that is the same one if they are all.
 */
static inline struct strand *strand_split(struct warp *warp, struct strand *strand, uint32_t mask)
{
    if (mask == strand->mask)
        return strand;
    struct strand *part = &warp->strands[warp->strand_count++];
    *part = *strand;
    part->mask = mask;
    strand->mask &= ~mask;
    return part;
}

static inline void warp_note_write(struct warp *warp)
{
    warp->polls = 0;
    warp->block->writes++;
}
