#include "sim/timing/core.h"

#include <math.h>

/* Cycles of work that the load/store unit can have waiting; groups of copies under way. */
enum { QUEUE_DEPTH = 48, COPY_GROUPS = 16, BARRIERS = 16 };

/* When a value is there, and which instruction is to blame for that. */
struct readiness {
    double time;
    uint32_t op;
    enum stall stall;
};

struct player {
    struct tenant *tenant;
    const union trace_word *at, *end;
    const uint32_t *next, *last; /* of its segment's order */
    const union trace_word **accesses; /* the first of each instruction of the segment, or NULL */
    uint32_t first_op;
    struct readiness *registers, *function; /* all, and those of the segment's function */
    struct readiness copies[COPY_GROUPS], ready;
    uint32_t copy_group, index, scheduler, barrier_op;
    int barrier; /* that it waits at, or -1 */
    const struct op *op; /* that it is about to issue, or NULL */
    double time; /* from which it could */
    bool is_charted;
};

/* A block in one of the multiprocessor's places. */
struct tenant {
    const struct traced_block *block;
    struct player *players;
    uint32_t live;
    double end;
    struct gate {
        uint32_t arrived, needed;
        double latest;
    } barriers[BARRIERS];
};

struct scheduler {
    VEC(struct player *) players;
    double free_at, units[UNIT_COUNT];
    struct player *best;
    double best_time;
};

struct core {
    struct core_run *run;
    const struct program *program;
    const struct chip *chip;
    const struct op *ops;
    struct hierarchy hierarchy;
    struct scheduler schedulers[SCHEDULERS];
    VEC(struct player *) woken;
    uint32_t warps;
    size_t admitted;
    double last_admission, memory_free;
    struct readiness hog; /* the access that keeps the load/store unit longest */
    double hog_turns, occupancies[COST_COUNT];
    bool has_region;
};

static struct instruction_cost *cost_of(const struct core *core, const struct player *player,
                                        uint32_t op)
{
    return &core->run->costs[op * SCHEDULERS + player->scheduler];
}

static void admit(struct core *core, struct tenant *tenant, double now)
{
    if (core->admitted == core->run->blocks.count)
        return;
    now = core->admitted ? MAX(now, core->last_admission + core->chip->block_interval) : 0;
    *tenant = (struct tenant){core->run->blocks.items[core->admitted++], tenant->players,
                              core->warps, now};
    core->last_admission = now;
    for (struct player *player = tenant->players + core->warps; player-- > tenant->players;) {
        const struct trace *trace = &tenant->block->warps[player->index];
        player->at = trace->items;
        player->end = trace->count ? trace->items + trace->count : trace->items;
        player->time = now;
        player->is_charted = !core->has_region;
        *vec_push(&core->woken) = player;
    }
}

static void open_barrier(struct core *core, struct tenant *tenant, int number)
{
    struct gate *gate = &tenant->barriers[number];
    double time = gate->latest + core->chip->barrier_latency + 2 * gate->arrived;
    for (struct player *player = tenant->players; player < tenant->players + core->warps; player++)
        if (player->barrier == number) {
            cost_of(core, player, player->barrier_op)->cycles[STALL_barrier] += time - player->time;
            player->time = time;
            player->barrier = -1;
            *vec_push(&core->woken) = player;
        }
    *gate = (struct gate){0};
}

static void open_full_barriers(struct core *core, struct tenant *tenant)
{
    for (int number = 0; number < BARRIERS; number++) {
        const struct gate *gate = &tenant->barriers[number];
        if (gate->arrived && gate->arrived >= (gate->needed ? gate->needed : tenant->live))
            open_barrier(core, tenant, number);
    }
}

static void finish_warp(struct core *core, const struct player *player)
{
    struct tenant *tenant = player->tenant;
    tenant->end = MAX(tenant->end, player->time);
    core->run->cycles = MAX(core->run->cycles, tenant->end);
    if (--tenant->live)
        open_full_barriers(core, tenant);
    else
        admit(core, tenant, tenant->end);
}

/* False if it has ended, or waits at a barrier. */
static bool enter_segment(struct core *core, struct player *player)
{
    while (player->at != player->end && player->at->entry.kind == ENTRY_BARRIER) {
        union trace_word detail = player->at[1];
        struct gate *gate = &player->tenant->barriers[detail.barrier.number];
        *gate =
            (struct gate){gate->arrived + 1, detail.barrier.warps, MAX(gate->latest, player->time)};
        player->barrier = detail.barrier.waits ? (int)detail.barrier.number : -1;
        player->barrier_op = player->at->entry.number;
        player->at += 2;
        open_full_barriers(core, player->tenant);
        if (detail.barrier.waits)
            return false;
    }
    if (player->at == player->end) {
        finish_warp(core, player);
        return false;
    }
    const struct segment *segment = &core->program->segments.items[player->at++->entry.number];
    player->first_op = segment->first;
    player->next = core->program->order + segment->first;
    player->last = player->next + segment->count;
    player->function =
        player->registers + core->program->functions[segment->function].first_register;
    for (; player->at != player->end && player->at->entry.kind == ENTRY_ACCESS;
         player->at += 2 + player->at[1].access.lines) {
        uint32_t place = player->at->entry.number - segment->first;
        if (place < segment->count && !player->accesses[place])
            player->accesses[place] = player->at;
    }
    return true;
}

static void await(struct readiness *ready, const struct readiness *other)
{
    if (other->time > ready->time)
        *ready = *other;
}

static uint32_t constant_of(const struct core *core, uint32_t operand)
{
    return operand & OPERAND_CONSTANT
               ? *(const uint32_t *)(core->program->constants.items + (operand & -SLOT_BYTES))
               : 0;
}

static struct readiness readiness_of(const struct core *core, const struct player *player,
                                     const struct op *op)
{
    struct readiness ready = {0};
    for (size_t i = op->written; i < op->count; i++)
        if (!(op->operands[i] & OPERAND_CONSTANT))
            await(&ready, &player->function[operand_slot(op->operands[i])]);
    if (op->guard != NOWHERE)
        await(&ready, &player->function[operand_slot(op->guard)]);
    if (UNLIKELY(!op->fused && op->written))
        await(&ready, &player->function[operand_slot(op[op->source_offset].operands[0])]);
    if (UNLIKELY(op->opcode == OP_COPY_WAIT))
        for (uint32_t age = op->count ? MIN(constant_of(core, op->operands[0]), COPY_GROUPS) + 1
                                      : 0;
             age < COPY_GROUPS; age++)
            await(&ready, &player->copies[(player->copy_group - age) % COPY_GROUPS]);
    return ready;
}

static void complete(struct core *core, struct player *player, const struct op *op, double start,
                     struct readiness result)
{
    struct core_run *run = core->run;
    uint32_t index = (uint32_t)(op - core->ops);
    for (size_t i = 0; i < op->written; i++)
        player->function[operand_slot(op->operands[i])] = result;
    cost_of(core, player, index)->counts[COUNT_executed]++;
    run->instructions++;
    bool is_marker =
        op->opcode == OP_EVENT && constant_of(core, op->operands[0]) >= EVENT_CHART_START;
    if (UNLIKELY(is_marker))
        player->is_charted = constant_of(core, op->operands[0]) == EVENT_CHART_START;
    else if (run->chart.count < run->chart_limit && player->is_charted)
        *vec_push(&run->chart) = (struct dumped_issue){index,
                                                       (uint32_t)player->tenant->block->index,
                                                       (uint16_t)player->index,
                                                       (uint16_t)player->scheduler,
                                                       op->slots ? (float)(result.time - start) : 1,
                                                       start};
}

/* To its next instruction that needs issuing. */
static void advance(struct core *core, struct player *player)
{
    player->op = NULL;
    while (player->next != player->last || enter_segment(core, player)) {
        const struct op *op = &core->ops[*player->next++];
        player->ready = readiness_of(core, player, op);
        if (op->slots) {
            player->op = op;
            return;
        }
        player->accesses[op - core->ops - player->first_op] = NULL;
        complete(core, player, op, player->time, player->ready);
    }
}

static double unit_free(const struct core *core, const struct scheduler *scheduler,
                        const struct op *op)
{
    enum unit unit = cost_facts[op->cost].unit;
    return unit == UNIT_MEMORY ? core->memory_free - QUEUE_DEPTH : scheduler->units[unit];
}

static double issue_time(const struct core *core, const struct scheduler *scheduler,
                         const struct player *player)
{
    double unit = unit_free(core, scheduler, player->op);
    return MAX(MAX(player->time, player->ready.time), MAX(scheduler->free_at, unit));
}

/* Of those that can go equally soon, the one that has waited longest. */
static void choose(const struct core *core, struct scheduler *scheduler)
{
    scheduler->best = NULL;
    scheduler->best_time = INFINITY;
    vec_each (each, &scheduler->players) {
        double time = (*each)->op ? issue_time(core, scheduler, *each) : INFINITY;
        if (time < scheduler->best_time || (scheduler->best && time == scheduler->best_time &&
                                            (*each)->time < scheduler->best->time)) {
            scheduler->best = *each;
            scheduler->best_time = time;
        }
    }
}

/* Gives when its data is there. */
static double serve(struct core *core, const struct op *op, const union trace_word *entry,
                    struct instruction_cost *cost, double start, uint32_t *turns)
{
    union trace_word summary = entry[1];
    enum access_kind kind = summary.access.kind;
    double done = start, needed = summary.access.needed;
    if (kind == ACCESS_SHARED || kind == ACCESS_PRIVATE) {
        *turns += summary.access.needed;
        cost->counts[COUNT_turns] += kind == ACCESS_SHARED ? needed : 0;
        cost->counts[COUNT_ideal_turns] += kind == ACCESS_SHARED ? summary.access.ideal : 0;
        core->run->totals[kind == ACCESS_SHARED ? TOTAL_shared_bytes : TOTAL_l1_bytes] +=
            needed * SLOT_BYTES;
        return start + *turns - 1 +
               (kind == ACCESS_SHARED ? core->chip->shared_latency : core->chip->l1_latency);
    }
    cost->counts[COUNT_sectors] += kind == ACCESS_ATOMIC ? 0 : needed;
    cost->counts[COUNT_ideal_sectors] += kind == ACCESS_ATOMIC ? 0 : summary.access.ideal;
    for (const union trace_word *line = entry + 2; line < entry + 2 + summary.access.lines;
         line++) {
        double time =
            kind == ACCESS_READ
                ? hierarchy_read(&core->hierarchy, *line, start + *turns,
                                 op_has(op, FLAG_cg) || op_has(op, FLAG_volatile), turns)
                : hierarchy_write(&core->hierarchy, *line, start + (*turns)++,
                                  kind == ACCESS_ATOMIC ? needed / summary.access.lines : 0);
        done = MAX(done, time);
    }
    return done;
}

static struct readiness use_memory_unit(struct core *core, struct player *player,
                                        const struct op *op, double now)
{
    uint32_t index = (uint32_t)(op - core->ops), turns = 0;
    double start = MAX(now, core->memory_free);
    struct readiness result = {start + core->chip->costs[op->cost].latency, index,
                               op->cost == COST_memory ? STALL_shared_memory : STALL_dependency};
    const union trace_word *entry = player->accesses[index - player->first_op];
    bool writes = false;
    for (; entry && entry < player->at && entry->entry.number == index;
         entry += 2 + entry[1].access.lines) {
        double done = serve(core, op, entry, cost_of(core, player, index), start, &turns);
        result.time = MAX(result.time, done);
        result.stall = entry[1].access.kind != ACCESS_SHARED ? STALL_global_memory : result.stall;
        writes |= entry[1].access.kind == ACCESS_WRITE || entry[1].access.kind == ACCESS_ATOMIC;
    }
    player->accesses[index - player->first_op] = NULL;
    double busy = MAX(turns, core->occupancies[op->cost] / SCHEDULERS),
           backlog = writes ? hierarchy_backlog(&core->hierarchy) : 0;
    core->run->totals[TOTAL_load_store_cycles] += busy;
    core->memory_free = MAX(start + busy, backlog);
    if (core->memory_free - start >= core->hog_turns || core->hog.time < now) {
        core->hog = (struct readiness){core->memory_free, index};
        core->hog_turns = core->memory_free - start;
    }
    if (op->opcode == OP_COPY)
        await(&player->copies[player->copy_group % COPY_GROUPS], &result);
    return result;
}

static double occupancy_of_op(const struct core *core, const struct op *op)
{
    if (op->opcode != OP_MMA)
        return core->occupancies[op->cost] * op->slots;
    double rate = op->source_type == TYPE_f64
                      ? core->chip->tensor_double_fma
                      : core->chip->tensor_half_fma * 16 / type_bits(op->source_type);
    return op->shape.m * op->shape.n * op->shape.k * SCHEDULERS / rate;
}

/* A wait is charged to the instruction that caused it, and not to the one that suffered it. */
static void charge_wait(struct core *core, const struct scheduler *scheduler,
                        const struct player *player, double now)
{
    uint32_t index = (uint32_t)(player->op - core->ops);
    double ready = MAX(player->time, player->ready.time),
           unit = unit_free(core, scheduler, player->op);
    bool is_queued = cost_facts[player->op->cost].unit == UNIT_MEMORY && unit > ready;
    cost_of(core, player, player->ready.op)->cycles[player->ready.stall] += ready - player->time;
    cost_of(core, player, is_queued ? core->hog.op : index)
        ->cycles[is_queued                   ? STALL_memory_queue
                 : unit > scheduler->free_at ? STALL_pipe_busy
                                             : STALL_not_selected] += now - ready;
}

static void issue(struct core *core, struct scheduler *scheduler, struct player *player, double now)
{
    const struct op *op = player->op;
    const struct cost_facts *facts = &cost_facts[op->cost];
    uint32_t index = (uint32_t)(op - core->ops);
    double occupancy = occupancy_of_op(core, op),
           slots = facts->is_sequence ? occupancy : op->slots;
    struct readiness result = {now + core->chip->costs[op->cost].latency +
                                   (op->cost == COST_tensor ? occupancy : op->slots - 1),
                               index, STALL_dependency};
    charge_wait(core, scheduler, player, now);
    if (facts->unit == UNIT_MEMORY) {
        result = use_memory_unit(core, player, op, now);
    } else {
        scheduler->units[facts->unit] = now + occupancy;
        core->run->totals[TOTAL_scalar_cycles + pipe_of(op->cost)] +=
            (facts->unit <= UNIT_MULTIPLY ? slots : occupancy) / SCHEDULERS;
    }
    scheduler->free_at = player->time = now + slots;
    core->run->totals[TOTAL_issue_cycles] += slots / SCHEDULERS;
    cost_of(core, player, index)->cycles[STALL_issuing] += slots;
    if (op->cost == COST_branch && result.time > player->time) {
        cost_of(core, player, index)->cycles[STALL_branch] += result.time - player->time;
        player->time = result.time;
    }
    if (op->opcode == OP_COPY_COMMIT)
        player->copies[++player->copy_group % COPY_GROUPS].time = 0;
    complete(core, player, op, now, result);
    advance(core, player);
}

static void wake(struct core *core)
{
    while (core->woken.count)
        advance(core, core->woken.items[--core->woken.count]);
    for (size_t i = 0; i < SCHEDULERS; i++)
        choose(core, &core->schedulers[i]);
}

static void play(struct core *core)
{
    for (wake(core);;) {
        struct scheduler *first = core->schedulers;
        for (struct scheduler *other = first + 1; other < core->schedulers + SCHEDULERS; other++)
            if (other->best_time < first->best_time ||
                (other->best && other->best_time == first->best_time &&
                 other->best->time < first->best->time))
                first = other;
        if (!first->best)
            return;
        /* Another scheduler may have filled the load/store unit since the choice. */
        if (issue_time(core, first, first->best) == first->best_time)
            issue(core, first, first->best, first->best_time);
        if (core->woken.count)
            wake(core);
        else
            choose(core, first);
    }
}

static size_t describe_work(struct core *core)
{
    size_t words = 0;
    vec_each (block, &core->run->blocks)
        for (uint32_t i = 0; i < core->warps; i++)
            words += (*block)->warps[i].count;
    vec_each (op, &core->program->ops)
        core->has_region |=
            op->opcode == OP_EVENT && constant_of(core, op->operands[0]) == EVENT_CHART_START;
    for (enum cost cost = 0; cost < COST_COUNT; cost++)
        core->occupancies[cost] = LANES * SCHEDULERS / core->chip->costs[cost].lanes;
    return words;
}

void core_replay(struct core_run *run, const struct grid *grid, struct company company)
{
    const struct program *program = grid->program;
    struct core core = {run, program, program->chip, program->ops.items,
                        .warps = grid_warps_per_block(grid)};
    size_t places = MIN(grid->resident, run->blocks.count), count = places * core.warps,
           longest = 0;
    struct tenant *tenants = xcalloc(places, sizeof *tenants);
    struct player *players = xcalloc(count, sizeof *players);
    hierarchy_open(&core.hierarchy, grid, company, describe_work(&core), run->totals);
    vec_each (segment, &program->segments)
        longest = MAX(longest, segment->count);
    for (uint32_t i = 0; i < count; i++) {
        players[i] =
            (struct player){&tenants[i / core.warps],
                            .accesses = xcalloc(longest + 1, sizeof(void *)),
                            .registers = xcalloc(program->slot_count + 1, sizeof(struct readiness)),
                            .index = i % core.warps,
                            i % SCHEDULERS,
                            .barrier = -1};
        *vec_push(&core.schedulers[i % SCHEDULERS].players) = &players[i];
    }
    for (size_t i = 0; i < places; i++) {
        tenants[i].players = players + i * core.warps;
        admit(&core, &tenants[i], 0);
    }
    /* Where traces were cut, a barrier may wait for a warp that never comes. */
    while (core.woken.count) {
        play(&core);
        for (size_t i = 0; i < places * BARRIERS; i++)
            open_barrier(&core, &tenants[i / BARRIERS], (int)(i % BARRIERS));
    }
    run->cycles = MAX(MAX(run->cycles, core.memory_free),
                      MAX(core.hierarchy.write_free, core.hierarchy.dram_free));
    for (size_t i = 0; i < count; i++) {
        free((void *)players[i].accesses);
        free(players[i].registers);
    }
    for (size_t i = 0; i < SCHEDULERS; i++)
        vec_free(&core.schedulers[i].players);
    hierarchy_close(&core.hierarchy);
    vec_free(&core.woken);
    free(players);
    free(tenants);
}
