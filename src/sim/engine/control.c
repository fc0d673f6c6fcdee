/* Runs a warp, a segment at a time. */
#include "base/clock.h"
#include "sim/engine/warp.h"

/* Segments in a turn; polls after which a loop is taken to wait; segments between looks at the
 * clock. */
enum { TURN = 1024, PATIENCE = 4, CHECK_INTERVAL = 8192 };

void warp_start(struct warp *warp)
{
    const struct grid *grid = warp->block->grid;
    uint32_t lanes = MIN((uint32_t)volume_of(grid->threads) - warp->index * LANES, LANES);
    warp->live = warp->kernel.lanes = ALL_LANES >> (LANES - lanes);
    warp->polls = 0;
    warp->clock = 0;
    warp->barrier = NOWHERE;
    warp->strand_count = 1;
    warp->strands[0] =
        (struct strand){&warp->kernel, NULL, grid->program->kernel->entry, warp->live};
    activation_prepare(warp, &warp->kernel);
}

void warp_free_calls(struct warp *warp)
{
    for (; warp->strand_count; warp->strand_count--)
        warp_leave(warp, warp->strands[warp->strand_count - 1].activation,
                   warp->strands[warp->strand_count - 1].mask);
}

static bool goes_before(const struct segment *segments, const struct strand *a,
                        const struct strand *b)
{
    if (a->activation->depth != b->activation->depth)
        return a->activation->depth > b->activation->depth;
    return segments[a->segment].rank < segments[b->segment].rank;
}

static void join_strands(struct warp *warp)
{
    for (struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count;
         strand++)
        for (struct strand *other = warp->strands + warp->strand_count - 1; other > strand; other--)
            if (other->segment == strand->segment && other->activation == strand->activation &&
                other->has_met == strand->has_met && other->state != STRAND_AT_BARRIER &&
                strand->state != STRAND_AT_BARRIER) {
                strand->mask |= other->mask;
                strand->state = STRAND_READY;
                *other = warp->strands[--warp->strand_count];
            }
}

static struct strand *best_ready(struct warp *warp)
{
    const struct segment *segments = warp->block->grid->program->segments.items;
    struct strand *best = NULL;
    for (struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count;
         strand++)
        if (strand->state == STRAND_READY && (!best || goes_before(segments, strand, best)))
            best = strand;
    return best;
}

/* NULL if none can run now. Those that had yielded are then ready for the warp's next turn. */
static NOINLINE struct strand *choose_strand(struct warp *warp)
{
    join_strands(warp);
    struct strand *best = best_ready(warp);
    if (best || !warp->strand_count || warp->barrier != NOWHERE)
        return best;
    if (warp_hold_meetings(warp))
        return best_ready(warp);
    for (uint32_t i = 0; i < warp->strand_count; i++)
        if (warp->strands[i].state == STRAND_YIELDING)
            warp->strands[i].state = STRAND_READY;
    warp_reach_barrier(warp);
    return NULL;
}

static void exit_lanes(struct warp *warp, struct strand *strand, uint32_t mask)
{
    warp_leave(warp, strand->activation, mask);
    warp->live &= ~mask;
    if (!(strand->mask &= ~mask))
        *strand = warp->strands[--warp->strand_count];
    if (warp->live)
        return;
    warp->block->live_warps--;
    block_release_barriers(warp->block);
}

static ALWAYS_INLINE void branch_to(struct warp *warp, struct strand *strand, const struct op *op,
                                    uint32_t mask, uint32_t target)
{
    strand = strand_split(warp, strand, mask);
    strand->segment = target;
    if (UNLIKELY(warp->polls >= PATIENCE) && target <= op->segment) {
        strand->state = STRAND_YIELDING;
        warp->polls = 0;
    }
}

static void branch_by_index(struct warp *warp, struct strand *strand, const struct op *op,
                            uint32_t mask)
{
    while (mask) {
        uint32_t index = (uint32_t)lane_read(warp, op->operands[0], first_lane(mask)), alike = 0;
        if (index >= op->targets.size)
            warp_fault(warp, op, first_lane(mask), FAULT_OTHER, "a branch has no target number %u",
                       index);
        each_active_lane (lane, mask)
            alike |= (uint32_t)((uint32_t)lane_read(warp, op->operands[0], lane) == index) << lane;
        branch_to(warp, strand, op, alike,
                  warp->block->grid->program->targets.items[op->targets.offset + index]);
        mask &= ~alike;
    }
}

/* The strand has already moved on to the next segment. */
static ALWAYS_INLINE void end_segment(struct warp *warp, struct strand *strand, const struct op *op,
                                      uint32_t mask)
{
    if (LIKELY(op->opcode == OP_BRANCH && !op->count)) {
        branch_to(warp, strand, op, mask,
                  warp->block->grid->program->targets.items[op->targets.offset]);
    } else if (op->opcode == OP_BRANCH) {
        branch_by_index(warp, strand, op, mask);
    } else if (op->opcode == OP_BARRIER) {
        strand = strand_split(warp, strand, mask);
        strand->state = STRAND_AT_BARRIER;
        strand->barrier = op;
    } else if (op->opcode == OP_CALL) {
        warp_call(warp, strand, op, mask);
    } else if (op->opcode == OP_RETURN && strand->activation->caller) {
        warp_return(warp, strand, mask);
    } else {
        exit_lanes(warp, strand, mask);
    }
}

static NOINLINE void check_for_end(struct warp *warp, const struct op *op, uint32_t mask)
{
    struct grid *grid = warp->block->grid;
    if (grid->failed_block < warp->block->index)
        longjmp(warp->block->worker->escape, 1);
    if (grid->deadline && clock_ns(CLOCK_MONOTONIC) > grid->deadline)
        warp_fault(warp, op, first_lane(mask), FAULT_TIMEOUT,
                   "it was still running at the --timeout; its profile so far is kept");
}

static ALWAYS_INLINE void count_segment(struct warp *warp, const struct strand *strand,
                                        const struct segment *segment)
{
    struct block *block = warp->block;
    struct trace *trace = warp->trace;
    block->worker->counts[strand->segment].warps++;
    block->worker->counts[strand->segment].lanes += (uint64_t)__builtin_popcount(strand->mask);
    block->instructions += segment->count;
    warp->clock += segment->cycles;
    if (LIKELY(!trace))
        return;
    if ((trace->is_cut = trace->instructions >= trace->limit)) {
        warp->trace = NULL;
        return;
    }
    trace->instructions += segment->count;
    vec_push(trace)->bits = strand->segment;
}

LANE_CLONES bool warp_run(struct warp *warp)
{
    const struct program *program = warp->block->grid->program;
    uint64_t writes = warp->block->writes;
    for (unsigned turn = 0; turn < TURN; turn++) {
        struct strand *strand =
            LIKELY(warp->strand_count == 1 && warp->strands->state == STRAND_READY)
                ? warp->strands
                : choose_strand(warp);
        if (!strand)
            return turn &&
                   (warp->block->writes != writes || !best_ready(warp) || warp->barrier != NOWHERE);
        const struct segment *segment = &program->segments.items[strand->segment];
        const struct op *op = &program->ops.items[segment->first], *end = op + segment->count;
        uint32_t mask = strand->mask;
        strand_enter(warp, strand);
        if (UNLIKELY(!(++warp->block->worker->turns % CHECK_INTERVAL)))
            check_for_end(warp, op, mask);
        if (UNLIKELY(op_meets(op)) && !strand->has_met && !strand_may_meet(warp, strand, op)) {
            strand->state = STRAND_AT_MEETING;
            continue;
        }
        count_segment(warp, strand, segment);
        op += strand->has_met;
        strand->has_met = false;
        strand->segment++;
        for (; op < end; op++) {
            uint32_t enabled = lanes_enabled(warp, op, mask);
            if (LIKELY(enabled && op->run))
                op->run(warp, op, enabled);
            else if (enabled)
                end_segment(warp, strand, op, enabled);
        }
    }
    return true;
}
