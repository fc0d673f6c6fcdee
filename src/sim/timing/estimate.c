#include "sim/timing/estimate.h"

#include <math.h>

#include "base/heap.h"
#include "wire/ranks.h"

/* Instructions: of a grid that is timed whole; and of a sampled core, in its first wave and after
 * it. */
enum { WHOLE_BUDGET = 2000000, FIRST_WAVE_BUDGET = 1500000, LATER_BUDGET = 700000 };
enum { SAMPLED_CORES = 2, MOST_WAVES = 16, MOST_BLOCKS_WHOLE = 4096 };

static bool is_shown(const struct timing_options *options, uint32_t core)
{
    return !options->cores || ranks_list_has(options->cores, core);
}

static bool is_sampled(const struct timing_options *options, uint32_t core)
{
    return core < SAMPLED_CORES || (options->cores && is_shown(options, core));
}

void sample_plan(struct sample *sample, struct grid *grid, const struct timing_options *options)
{
    uint64_t blocks = volume_of(grid->blocks), cores = grid_active_cores(grid),
             wave = grid_wave(grid);
    uint64_t resident = MIN(grid->resident, (blocks + cores - 1) / cores);
    uint64_t small = blocks <= MIN(MOST_BLOCKS_WHOLE, MOST_WAVES * wave) && !grid->runs_only_sample
                         ? WHOLE_BUDGET / blocks
                         : 0;
    *sample = (struct sample){0};
    for (uint64_t index = 0; index < MIN(blocks, MOST_WAVES * wave); index++) {
        uint64_t limit = !is_sampled(options, (uint32_t)(index % cores)) ? 0
                         : index < wave ? FIRST_WAVE_BUDGET / resident
                                        : LATER_BUDGET / resident / (index / wave);
        if (limit || small)
            *vec_push(&sample->blocks) = (struct traced_block){index, MAX(limit, small)};
    }
    footprint_open(&sample->wave);
    footprint_open(&sample->own);
    footprint_open(&sample->atomics);
    grid->sample = sample;
    if (grid->runs_only_sample)
        grid->blocks_to_run = MIN(blocks, MAX(wave, vec_last(&sample->blocks).index + 1));
}

void sample_free(struct sample *sample, const struct grid *grid)
{
    vec_each (block, &sample->blocks) {
        for (uint32_t i = 0; block->warps && i < grid_warps_per_block(grid); i++)
            vec_free(&block->warps[i]);
        free(block->warps);
    }
    vec_free(&sample->blocks);
    footprint_close(&sample->wave);
    footprint_close(&sample->own);
    footprint_close(&sample->atomics);
}

static bool is_whole(const struct grid *grid, const struct traced_block *block)
{
    for (uint32_t i = 0; block->warps && i < grid_warps_per_block(grid); i++)
        if (block->warps[i].is_cut)
            return false;
    return block->warps;
}

static struct company company_of(const struct grid *grid, bool is_warm)
{
    const struct chip *chip = grid->program->chip;
    double cores = grid_active_cores(grid), touched = 0, blocks = (double)volume_of(grid->blocks);
    double own = (double)MAX(grid->sample->own.count, 1),
           wave = MAX((double)grid->sample->wave.count, own);
    double own_blocks = MIN(grid->resident, ceil(blocks / cores)),
           spots = (double)MAX(grid->sample->atomics.count, 1);
    vec_each (region, &grid->memory->regions)
        touched += region->is_touched ? (double)region->size : 0;
    struct company company = {
        cores, MIN(wave / own * own_blocks / MIN(blocks, (double)grid_wave(grid)), 1), own / wave,
        cores * MAX(chip->atomic_cycles / spots, 1 / chip->atomics_per_cycle),
        touched <= chip->l2_kib * KIB};
    if (company.fits_l2)
        company.own_share =
            is_warm ? 0
                    : MIN(company.own_share, touched / SECTOR_BYTES / (own / own_blocks * blocks));
    return company;
}

static bool is_lighter(const void *a, const void *b)
{
    return *(const double *)a < *(const double *)b;
}

/* The instructions of the busiest core, if each block after the first wave goes to the idlest. */
static double busiest_load(const struct grid *grid, double usual)
{
    size_t cores = grid_active_cores(grid);
    double *loads = xcalloc(cores, sizeof *loads), most = 0;
    struct heap idlest = {.precedes = is_lighter};
    uint64_t blocks =
        grid->fault ? MIN(grid->next_block, grid->blocks_to_run) : volume_of(grid->blocks);
    for (uint64_t index = 0; index < blocks; index++) {
        for (size_t core = 0; index == grid_wave(grid) && core < cores; core++)
            heap_push(&idlest, &loads[core]);
        double *load = index < grid_wave(grid) ? &loads[index % cores] : heap_top(&idlest);
        *load += index < grid->blocks_to_run && grid->block_instructions[index]
                     ? (double)grid->block_instructions[index]
                     : usual;
        most = MAX(most, *load);
        if (index >= grid_wave(grid))
            heap_sink_top(&idlest);
    }
    vec_free(&idlest.nodes);
    free(loads);
    return most;
}

/* Later waves count only as long as their traces are whole. */
static void gather_blocks(const struct grid *grid, uint32_t core, struct core_run *run)
{
    vec_each (block, &grid->sample->blocks) {
        if (block->index % grid_active_cores(grid) != core)
            continue;
        if (!block->warps || (block->index >= grid_wave(grid) && !is_whole(grid, block)))
            break;
        *vec_push(&run->blocks) = block;
    }
    /* A last wave that is only part full would seem slow. */
    if (run->blocks.count > grid->resident &&
        vec_last(&run->blocks)->index + grid_active_cores(grid) < volume_of(grid->blocks))
        run->blocks.count -= run->blocks.count % grid->resident;
}

struct pace {
    double cycles, longest;
};

static void time_cores(const struct grid *grid, const struct timing_options *options,
                       struct estimate *out, struct pace *pace)
{
    size_t ops = grid->program->ops.count, whole = 0, chart_left = options->chart_limit, shown = 0;
    struct company company = company_of(grid, options->is_warm);
    struct instruction_cost *costs = xmalloc(ops * SCHEDULERS * sizeof *costs);
    vec_each (block, &grid->sample->blocks)
        whole += is_whole(grid, block);
    bool times_all = whole == volume_of(grid->blocks);
    for (uint32_t core = 0; core < grid_active_cores(grid); core++)
        shown += is_sampled(options, core) && is_shown(options, core);
    for (uint32_t core = 0; core < grid_active_cores(grid); core++) {
        struct core_run run = {
            .chart_limit =
                is_shown(options, core) ? MIN(chart_left, options->chart_limit / MAX(shown, 1)) : 0,
            .costs = costs};
        if (times_all || is_sampled(options, core))
            gather_blocks(grid, core, &run);
        if (!run.blocks.count)
            continue;
        memset(costs, 0, ops * SCHEDULERS * sizeof *costs);
        core_replay(&run, grid, company);
        chart_left -= run.chart.count;
        if (is_shown(options, core) && options->show_core)
            options->show_core(options->context, core, &run);
        if (times_all || core < SAMPLED_CORES) {
            *pace = (struct pace){pace->cycles + run.cycles, MAX(pace->longest, run.cycles)};
            out->timed_instructions += run.instructions;
            out->timed_blocks += run.blocks.count;
            for (size_t i = 0; i < TOTAL_COUNT; i++)
                out->totals[i] += run.totals[i];
            for (size_t i = 0; i < ops * SCHEDULERS; i++)
                instruction_cost_add(&out->costs[i / SCHEDULERS], &costs[i], 1);
        }
        vec_free(&run.blocks);
        vec_free(&run.chart);
    }
    free(costs);
}

/* What the sample did not reach costs its issue slots. */
static void scale_costs(const struct grid *grid, struct estimate *out, double unrun)
{
    vec_each (op, &grid->program->ops) {
        struct instruction_cost *cost = &out->costs[op - grid->program->ops.items], sampled = *cost;
        double executed = round((double)grid->counts[op->segment].warps * unrun);
        *cost = (struct instruction_cost){0};
        if (sampled.counts[COUNT_executed])
            instruction_cost_add(cost, &sampled, executed / sampled.counts[COUNT_executed]);
        else
            cost->cycles[STALL_issuing] = executed * op->slots;
        cost->counts[COUNT_executed] = executed;
        cost->counts[COUNT_lanes] = (double)grid->counts[op->segment].lanes * unrun;
        out->instructions += executed;
    }
}

struct estimate estimate_time(const struct grid *grid, const struct timing_options *options)
{
    struct estimate out = {.costs = xcalloc(grid->program->ops.count, sizeof *out.costs)};
    struct pace pace = {0};
    double blocks = (double)volume_of(grid->blocks), ran = 0, alone = 0;
    for (uint64_t i = 0; grid->runs_only_sample && i < grid->blocks_to_run; i++)
        ran += grid->block_instructions[i] != 0;
    if (grid->sample)
        time_cores(grid, options, &out, &pace);
    scale_costs(grid, &out, ran && !grid->fault ? blocks / ran : 1);
    if (!out.timed_instructions) {
        for (size_t i = 0; i < grid->program->segments.count; i++)
            alone += (double)grid->counts[i].warps * grid->program->segments.items[i].cycles;
        double warps = MIN(blocks, (double)grid_wave(grid)) * grid_warps_per_block(grid);
        out.cycles = MAX(out.instructions / SCHEDULERS / grid_active_cores(grid), alone / warps);
        return out;
    }
    double load = busiest_load(grid, ran ? out.instructions / blocks : 0) / out.timed_instructions;
    bool is_exact = out.timed_instructions == out.instructions && blocks <= (double)grid_wave(grid);
    out.cycles = is_exact ? pace.longest : pace.cycles * load;
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        out.totals[i] *= i < TOTAL_issue_cycles ? out.instructions / out.timed_instructions : load;
    return out;
}
