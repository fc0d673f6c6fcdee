#include "analysis/names.h"
#include "analysis/reports.h"
#include "analysis/simulation/hot_spots.h"
#include "analysis/tally.h"

/* clang-format off */
#define COST_COLUMNS \
    {"Cycles (%)", COLUMN_PERCENT, 0, "share of the kernel's cycles"}, \
    {"Cycles", COLUMN_COUNT, 5, "that all warps spent issuing it, or waiting because of it"}, \
    {"Executed", COLUMN_COUNT, 4, "warp instructions"}, \
    {"Lanes", COLUMN_COUNT, 6, "of 32, that were active on average"}, \
    {"Top Stall", COLUMN_TEXT, 0, "what most of those cycles went to"}, \
    {"Excess Sectors", COLUMN_COUNT, 3, "32-byte sectors of global memory, beyond those that coalesced accesses would touch"}, \
    {"Bank Conflicts", COLUMN_COUNT, 3, "extra turns that shared memory took"}, \
    {"File", COLUMN_TEXT, 2, "the source file, if the kernel was compiled with -lineinfo"}, \
    {"Line", COLUMN_PLAIN, 0, "the line in it"}
#define KERNEL_COLUMN {"Kernel", COLUMN_TEXT, 0, "the kernel"}
/* clang-format on */
enum { COST_CELLS = 9 };

struct listing {
    struct hot_spots spots;
    struct kernel_names names;
};

static struct listing listing_of(const struct analysis_input *input)
{
    struct listing listing = {0};
    for (size_t i = 0; i < input->store_count; i++)
        hot_spots_add(&listing.spots, input->stores[i]);
    if (input->short_names) {
        vec_each (kernel, &listing.spots.kernels)
            kernel_names_add(&listing.names, kernel->name);
        kernel_names_shorten(&listing.names);
    }
    return listing;
}

static void listing_end(struct listing *listing, struct table_sink *sink)
{
    sink->end(sink);
    hot_spots_free(&listing->spots);
    kernel_names_free(&listing->names);
}

void report_sim_kernel_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Time (ns)", COLUMN_NS, 0, "predicted for its timed launches, with their start-up"},
        {"Launches", COLUMN_COUNT, 3, "that were timed"},
        {"Cycles", COLUMN_COUNT, 4, "of the chip's clock"},
        {"Instructions", COLUMN_COUNT, 2, "PTX instructions that warps executed"},
        {"Blocks", COLUMN_COUNT, 6, "in all"},
        {"Timed Blocks", COLUMN_COUNT, 6, "the sample that the times come from"},
        {"Occupancy (%)", COLUMN_PERCENT, 5, "the share of a multiprocessor's warps that fit"},
        {"Busiest", COLUMN_TEXT, 1, "the resource that was used most"},
        {"Busy (%)", COLUMN_PERCENT, 1, "its share of the cycles; if low, latency is the limit"},
        {"L1 Hits (%)", COLUMN_PERCENT, 7, "of the bytes that loads asked for"},
        {"L2 Hits (%)", COLUMN_PERCENT, 7, "of the bytes that reached it"},
        {"DRAM (MB)", COLUMN_BYTES, 7, "read and written"},
        KERNEL_COLUMN,
    };
    struct listing listing = listing_of(input);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (kernel, &listing.spots.kernels) {
        const double *figures = kernel->figures, *totals = kernel->totals;
        double busy;
        const char *limit = hot_kernel_limit(kernel, &busy);
        struct cell cells[] = {
            cell_rounded(figures[FIGURE_time]),
            cell_rounded(figures[FIGURE_launches]),
            cell_rounded(figures[FIGURE_cycles]),
            cell_rounded(figures[FIGURE_instructions]),
            cell_rounded(figures[FIGURE_blocks]),
            cell_rounded(figures[FIGURE_timed_blocks]),
            cell_real(figures[FIGURE_occupancy]),
            cell_text(limit),
            cell_real(busy),
            cell_share(totals[TOTAL_l1_hit_bytes], totals[TOTAL_l1_read_bytes]),
            cell_share(totals[TOTAL_l2_hit_bytes], totals[TOTAL_l2_bytes]),
            cell_rounded(totals[TOTAL_dram_read_bytes] + totals[TOTAL_dram_write_bytes]),
            cell_text(kernel_names_get(&listing.names, kernel->name)),
        };
        if (!sink->row(sink, cells))
            break;
    }
    listing_end(&listing, sink);
}

static void fill_cost(struct cell *cells, const struct hot_kernel *kernel,
                      const struct hot_spot *spot)
{
    const double *counts = spot->cost.counts;
    double cycles = instruction_cycles(&spot->cost);
    const struct cell filled[COST_CELLS] = {
        cell_share(cycles, kernel->warp_cycles),
        cell_rounded(cycles),
        cell_rounded(counts[COUNT_executed]),
        cell_real(counts[COUNT_lanes] / MAX(counts[COUNT_executed], 1)),
        cell_text(cycles ? stall_titles[top_stall(&spot->cost)] : NULL),
        cell_rounded(MAX(counts[COUNT_sectors] - counts[COUNT_ideal_sectors], 0)),
        cell_rounded(MAX(counts[COUNT_turns] - counts[COUNT_ideal_turns], 0)),
        cell_unless_empty(spot->file),
        cell_if_known(spot->line ? spot->line : -1),
    };
    memcpy(cells, filled, sizeof filled);
}

void report_sim_line_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        COST_COLUMNS, {"Source", COLUMN_TEXT, 1, "its text"}, KERNEL_COLUMN};
    struct listing listing = listing_of(input);
    bool goes_on = true;
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (kernel, &listing.spots.kernels)
        vec_each (line, &kernel->lines) {
            struct cell cells[] = {[COST_CELLS] = cell_unless_empty(line->text),
                                   cell_text(kernel_names_get(&listing.names, kernel->name))};
            fill_cost(cells, kernel, line);
            goes_on = goes_on && sink->row(sink, cells);
        }
    listing_end(&listing, sink);
}

void report_sim_instr_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        COST_COLUMNS,
        {"Address", COLUMN_PLAIN, 7, "16 times its place in the kernel"},
        {"Pipe", COLUMN_TEXT, 7, "that executes it"},
        {"Instruction", COLUMN_TEXT, 0, "in PTX"},
        KERNEL_COLUMN};
    struct listing listing = listing_of(input);
    bool goes_on = true;
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (kernel, &listing.spots.kernels)
        vec_each (instruction, &kernel->instructions) {
            struct cell cells[] = {[COST_CELLS] = cell_int(instruction->address),
                                   cell_text(instruction->pipe),
                                   cell_text(instruction->text),
                                   cell_text(kernel_names_get(&listing.names, kernel->name))};
            fill_cost(cells, kernel, instruction);
            goes_on = goes_on && sink->row(sink, cells);
        }
    listing_end(&listing, sink);
}
