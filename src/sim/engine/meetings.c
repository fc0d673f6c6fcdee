/* Where lanes wait for each other: within a warp to exchange values, and at a block's barriers. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

static const struct op *first_op(const struct warp *warp, const struct strand *strand)
{
    const struct program *program = warp->block->grid->program;
    return &program->ops.items[program->segments.items[strand->segment].first];
}

static uint32_t members_at(const struct warp *warp, const struct op *op, unsigned lane)
{
    return (uint32_t)lane_read(warp, op->operands[op->count - 1], lane);
}

/* The lanes that it waits for. The strand must have been entered. */
static uint32_t awaited_by(struct warp *warp, const struct strand *strand, const struct op *op)
{
    uint32_t members = op->opcode >= OP_ARRIVE ? ALL_LANES : 0;
    if (!members)
        each_active_lane (lane, lanes_enabled(warp, op, strand->mask))
            members |= members_at(warp, op, lane);
    return members & warp->live;
}

static void offer(struct warp *warp, const struct op *op, uint32_t mask)
{
    warp->present |= mask;
    if (op->opcode >= OP_ELECT)
        return;
    each_active_lane (lane, mask)
        warp->offered[lane] = lane_read(warp, op->operands[op->written], lane);
}

bool strand_may_meet(struct warp *warp, const struct strand *strand, const struct op *op)
{
    if (strand->mask != warp->live && (awaited_by(warp, strand, op) & ~strand->mask))
        return false;
    warp->present = 0;
    offer(warp, op, strand->mask);
    return true;
}

/* Strands may meet at different instructions of one kind. Gives their lanes, or 0 if some are
 * missing. */
static uint32_t find_party(struct warp *warp, const struct strand *host)
{
    enum opcode code = first_op(warp, host)->opcode;
    uint32_t party = 0;
    for (uint32_t awaited = host->mask, before = 1; awaited & ~party;) {
        if (party == before)
            return 0;
        before = party;
        for (const struct strand *strand = warp->strands;
             strand < warp->strands + warp->strand_count; strand++)
            if (strand->state == STRAND_AT_MEETING && (strand->mask & awaited & ~party) &&
                first_op(warp, strand)->opcode == code && (strand == host || code < OP_ARRIVE)) {
                strand_enter(warp, strand);
                party |= strand->mask;
                awaited |= awaited_by(warp, strand, first_op(warp, strand));
            }
    }
    return party;
}

bool warp_hold_meetings(struct warp *warp)
{
    struct strand *end = warp->strands + warp->strand_count;
    uint32_t party = 0;
    for (const struct strand *host = warp->strands; host < end && !party; host++)
        party = host->state == STRAND_AT_MEETING ? find_party(warp, host) : 0;
    warp->present = 0;
    for (int has_offered = 0; has_offered <= 1; has_offered++)
        for (struct strand *strand = warp->strands; strand < end; strand++) {
            if (!(strand->mask & party))
                continue;
            const struct op *op = first_op(warp, strand);
            strand_enter(warp, strand);
            uint32_t mask = lanes_enabled(warp, op, strand->mask);
            if (!has_offered)
                offer(warp, op, strand->mask);
            else if (mask)
                op->run(warp, op, mask);
            strand->state = STRAND_READY;
            strand->has_met = true;
        }
    return party;
}

static void run_shuffle(struct warp *warp, const struct op *op, uint32_t mask)
{
    enum { UP = 1, DOWN, BUTTERFLY };
    const uint32_t *sources = op->operands + op->written;
    each_active_lane (lane, mask) {
        int own = (int)lane, given = (int)(lane_read(warp, sources[1], lane) & 31),
            bounds = (int)lane_read(warp, sources[2], lane);
        int fixed = bounds >> 8 & 31, limit = (own & fixed) | (bounds & 31 & ~fixed);
        int other = op->mode == UP          ? own - given
                    : op->mode == DOWN      ? own + given
                    : op->mode == BUTTERFLY ? own ^ given
                                            : (own & fixed) | (given & ~fixed);
        bool is_within = op->mode == UP ? other >= limit : other <= limit;
        other = is_within ? other : own;
        lane_write(warp, op->operands[0], lane,
                   warp->present >> other & 1 ? warp->offered[other] : 0);
        if (op->written == 2)
            lane_write(warp, op->operands[1], lane, is_within);
    }
}

static void run_vote(struct warp *warp, const struct op *op, uint32_t mask)
{
    uint32_t ayes = 0;
    each_active_lane (lane, warp->present)
        ayes |= (uint32_t)(warp->offered[lane] & 1) << lane;
    each_active_lane (lane, mask) {
        uint32_t members = members_at(warp, op, lane) & warp->present, ballot = ayes & members;
        const uint32_t outcomes[] = {0, ballot == members, ballot != 0,
                                     ballot == members || !ballot, ballot};
        lane_write(warp, op->operands[0], lane, outcomes[op->mode]);
    }
}

static void run_match(struct warp *warp, const struct op *op, uint32_t mask)
{
    each_active_lane (own, mask) {
        uint32_t members = members_at(warp, op, own) & warp->present, alike = 0;
        each_lane (lane)
            alike |= (uint32_t)(warp->offered[lane] == warp->offered[own]) << lane;
        bool are_all = (alike & members) == members;
        lane_write(warp, op->operands[0], own, op->mode == 2 || are_all ? alike & members : 0);
        if (op->written == 2)
            lane_write(warp, op->operands[1], own, are_all);
    }
}

static int64_t reduced(const struct warp *warp, const struct op *op, uint32_t members)
{
    int64_t total = (int64_t)as_type(op->type, warp->offered[first_lane(members)]);
    each_active_lane (lane, members & (members - 1)) {
        int64_t value = (int64_t)as_type(op->type, warp->offered[lane]);
        const int64_t outcomes[] = {0,
                                    total & value,
                                    total | value,
                                    total ^ value,
                                    wrapping_add(total, value),
                                    MIN(total, value),
                                    MAX(total, value)};
        total = outcomes[op->mode];
    }
    return total;
}

static void run_reduction(struct warp *warp, const struct op *op, uint32_t mask)
{
    uint32_t known = 0;
    int64_t total = 0;
    each_active_lane (lane, mask) {
        uint32_t members = (members_at(warp, op, lane) & warp->present) | 1U << lane;
        total = members == known ? total : reduced(warp, op, members);
        known = members;
        lane_write(warp, op->operands[0], lane, (uint64_t)total);
    }
}

static void run_election(struct warp *warp, const struct op *op, uint32_t mask)
{
    each_active_lane (lane, mask) {
        unsigned leader = first_lane((members_at(warp, op, lane) & warp->present) | 1U << lane);
        lane_write(warp, op->operands[0], lane, leader);
        lane_write(warp, op->operands[op->written - 1], lane, leader == lane);
    }
}

/* A barrier counts whole warps, and no longer waits for threads that have exited. */
static uint32_t arrive(struct warp *warp, const struct op *op, unsigned lane, bool waits)
{
    const uint32_t *sources = op->operands + op->written;
    uint32_t number = (uint32_t)lane_read(warp, sources[0], lane);
    if (number >= BARRIERS)
        warp_fault(warp, op, lane, FAULT_OTHER,
                   "a block has %d barriers, and none has the number %u", BARRIERS, number);
    struct barrier *barrier = &warp->block->barriers[number];
    bool has_count = op->count > 1 + 2 * op->written;
    barrier->needed =
        has_count ? ((uint32_t)lane_read(warp, sources[1], lane) + LANES - 1) / LANES : 0;
    barrier->arrived++;
    trace_add_barrier(warp, op, number, waits);
    return number;
}

static void run_arrival(struct warp *warp, const struct op *op, uint32_t mask)
{
    arrive(warp, op, first_lane(mask), false);
    block_release_barriers(warp->block);
}

op_function *exchange_handler(const struct op *op)
{
    op_function *const handlers[] = {run_shuffle,  run_vote, run_match,  run_reduction,
                                     run_election, NULL,     run_arrival};
    return (op->mode || op->opcode >= OP_ELECT) && !type_is_float(op->type)
               ? handlers[op->opcode - OP_SHFL]
               : NULL;
}

static void count_votes(struct warp *warp, const struct strand *strand, struct barrier *barrier)
{
    const struct op *op = strand->barrier;
    struct grid *grid = warp->block->grid;
    barrier->first = barrier->first ? barrier->first : op;
    if (barrier->first != op && !barrier->needed && barrier->first->location != op->location &&
        strncmp(op->text.at, "bar.", 4) == 0)
        grid->split_barrier = (uint32_t)(op - grid->program->ops.items) + 1;
    barrier->threads += (uint32_t)__builtin_popcount(strand->mask);
    each_active_lane (lane, op->written ? strand->mask : 0)
        barrier->votes += (uint32_t)lane_read(warp, op->operands[op->count - 1], lane) & 1;
}

void warp_reach_barrier(struct warp *warp)
{
    const struct strand *end = warp->strands + warp->strand_count;
    uint64_t number = UINT64_MAX;
    for (const struct strand *strand = warp->strands; strand < end; strand++) {
        if (strand->state != STRAND_AT_BARRIER)
            return;
        strand_enter(warp, strand);
        uint64_t own = lane_read(warp, strand->barrier->operands[strand->barrier->written],
                                 first_lane(strand->mask));
        if (strand > warp->strands && own != number)
            return;
        number = own;
    }
    warp->barrier = arrive(warp, end[-1].barrier, first_lane(end[-1].mask), true);
    for (const struct strand *strand = warp->strands; strand < end; strand++) {
        strand_enter(warp, strand);
        count_votes(warp, strand, &warp->block->barriers[warp->barrier]);
    }
    block_release_barriers(warp->block);
}

static void release(struct warp *warp, const struct barrier *barrier)
{
    warp->barrier = NOWHERE;
    for (struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count;
         strand++) {
        const struct op *op = strand->barrier;
        uint32_t outcome = op->mode == WITH_AND  ? barrier->votes == barrier->threads
                           : op->mode == WITH_OR ? barrier->votes != 0
                                                 : barrier->votes;
        strand->state = STRAND_READY;
        strand_enter(warp, strand);
        each_active_lane (lane, op->written ? strand->mask : 0)
            lane_write(warp, op->operands[0], lane, outcome);
    }
}

void block_release_barriers(struct block *block)
{
    for (uint32_t number = 0; number < BARRIERS; number++) {
        struct barrier *barrier = &block->barriers[number];
        if (!barrier->arrived ||
            barrier->arrived < (barrier->needed ? barrier->needed : block->live_warps))
            continue;
        for (struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
            if (warp->barrier == number)
                release(warp, barrier);
        *barrier = (struct barrier){0};
    }
}

/* A warp that is divided is the likelier cause. */
void block_report_deadlock(struct block *block)
{
    struct warp *stuck = block->warps;
    for (struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        if (warp->live && (!stuck->live || (warp->barrier == NOWHERE && stuck->barrier != NOWHERE)))
            stuck = warp;
    const struct strand *strand = stuck->strands;
    for (uint32_t i = 0; i < stuck->strand_count; i++)
        strand = stuck->strands[i].state == STRAND_AT_MEETING ? &stuck->strands[i] : strand;
    const struct op *op =
        strand->state == STRAND_AT_MEETING ? first_op(stuck, strand) : strand->barrier;
    if (stuck->barrier == NOWHERE)
        warp_fault(stuck, op, first_lane(strand->mask), FAULT_OTHER,
                   "a barrier cannot complete: lanes 0x%08x of the warp wait here, and lanes "
                   "0x%08x elsewhere",
                   strand->mask, stuck->live & ~strand->mask);
    const struct barrier *barrier = &block->barriers[stuck->barrier];
    warp_fault(stuck, op, first_lane(strand->mask), FAULT_OTHER,
               "barrier %u cannot complete: it needs %u warps, %u came, and no other can",
               stuck->barrier, barrier->needed ? barrier->needed : block->live_warps,
               barrier->arrived);
}
