#include "analysis/simulation/hot_spots.h"

#include <math.h>

#include "analysis/span_args.h"

enum { TEXT, FILE_NAME, PIPE, LINE, ADDRESS, COUNTS, STALLS = COUNTS + INSTRUCTION_COUNT_COUNT };
enum {
    FIGURES = STALLS + STALL_COUNT,
    TOTALS = FIGURES + FIGURE_COUNT,
    KEYS = TOTALS + TOTAL_COUNT
};
enum { LANES = 32, LONGEST_LINE = 200 };

/* clang-format off */
static const char *const keys[KEYS] = {
    "text", "file", "pipe", "line", "address", INSTRUCTION_COUNTS(KEY_AND_COMMA) STALLS(KEY_AND_COMMA)
    KERNEL_FIGURES(KEY_AND_COMMA) TRAFFIC(KEY_AND_COMMA) RESOURCES(KEY_AND_COMMA)};
/* clang-format on */
const char *const stall_titles[STALL_COUNT] = {STALLS(TITLE_AND_COMMA)};

bool series_has_simulated_code(const struct store *store, const struct series *series)
{
    return series->shape == SHAPE_INSTANT &&
           strcmp(store->catalog.tracks.items[series->track].kind, SIMULATED_CODE_ROW) == 0;
}

static double number_of(const struct cell *cell)
{
    double value = cell->type == CELL_INT || cell->type == CELL_REAL ? cell_number(cell) : 0;
    return value > 0 ? MIN(value, 1e18) : 0;
}

static void copy_numbers(double *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = number_of(&cells[i]);
}

static const char *keep(struct hot_spots *spots, const struct cell *cell)
{
    return interner_keep(&spots->texts, cell->type == CELL_TEXT ? cell->text : "");
}

static void read_instants(struct hot_spots *spots, struct hot_kernel *kernel, struct store *store,
                          const struct series *series)
{
    struct span_args args = {keys, KEYS};
    struct cursor cursor;
    struct cell cells[KEYS];
    cursor_open(&cursor, store, series, FILTER_ALL);
    for (const struct row *row; (row = cursor_next(&cursor));) {
        char type = *store_label(store, row->label).name;
        span_args_read(&args, &cursor, row, cells);
        if (type == 'k') {
            copy_numbers(kernel->figures, cells + FIGURES, FIGURE_COUNT);
            copy_numbers(kernel->totals, cells + TOTALS, TOTAL_COUNT);
        } else if (type == 's') {
            *vec_push(&kernel->sources) =
                (struct hot_source){keep(spots, &cells[FILE_NAME]), keep(spots, &cells[TEXT])};
        } else {
            struct hot_spot spot = {keep(spots, &cells[TEXT]), keep(spots, &cells[FILE_NAME]),
                                    keep(spots, &cells[PIPE]), (int64_t)number_of(&cells[LINE]),
                                    (int64_t)number_of(&cells[ADDRESS])};
            copy_numbers(spot.cost.counts, cells + COUNTS, INSTRUCTION_COUNT_COUNT);
            copy_numbers(spot.cost.cycles, cells + STALLS, STALL_COUNT);
            kernel->warp_cycles += instruction_cycles(&spot.cost);
            *vec_push(&kernel->instructions) = spot;
        }
    }
    cursor_close(&cursor);
}

static int compare_places(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
}

static int compare_hottest_first(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    int order = COMPARE(instruction_cycles(&b->cost), instruction_cycles(&a->cost));
    return order ? order : compare_places(a, b);
}

/* The lines are in order of place. */
static void quote_lines(struct hot_spots *spots, struct hot_kernel *kernel)
{
    vec_each (source, &kernel->sources) {
        const char *at = source->text;
        int64_t number = 1;
        vec_each (line, &kernel->lines) {
            if (line->file != source->file)
                continue;
            for (; number < line->line && *at; number++) {
                at += strcspn(at, "\n");
                at += *at != '\0';
            }
            const char *start = at + strspn(at, " \t");
            size_t size = strcspn(start, "\r\n");
            for (size = MIN(size, LONGEST_LINE); size && (start[size] & 0xc0) == 0x80;)
                size--;
            char *text = xformat("%.*s", line->line ? (int)size : 0, start);
            line->text = interner_keep(&spots->texts, text);
            free(text);
        }
    }
}

static void add_up_lines(struct hot_spots *spots, struct hot_kernel *kernel)
{
    size_t count = 0;
    vec_each (instruction, &kernel->instructions)
        if (instruction->cost.counts[COUNT_executed])
            *vec_push(&kernel->lines) = *instruction;
    vec_sort(&kernel->lines, compare_places);
    vec_each (line, &kernel->lines)
        if (count && compare_places(&kernel->lines.items[count - 1], line) == 0)
            instruction_cost_add(&kernel->lines.items[count - 1].cost, &line->cost, 1);
        else
            kernel->lines.items[count++] =
                (struct hot_spot){"", line->file, "", line->line, .cost = line->cost};
    kernel->lines.count = count;
    quote_lines(spots, kernel);
    vec_sort(&kernel->lines, compare_hottest_first);
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct hot_kernel *a = left, *b = right;
    int order = COMPARE(b->figures[FIGURE_time], a->figures[FIGURE_time]);
    return order ? order : COMPARE(a->track, b->track);
}

void hot_spots_add(struct hot_spots *spots, struct store *store)
{
    series_each (series, store_all_series(store)) {
        if (!series_has_simulated_code(store, series))
            continue;
        struct hot_kernel kernel = {
            series->track,
            interner_keep(&spots->texts, store->catalog.tracks.items[series->track].name)};
        read_instants(spots, &kernel, store, series);
        add_up_lines(spots, &kernel);
        *vec_push(&spots->kernels) = kernel;
    }
    vec_sort(&spots->kernels, compare_longest_first);
}

void hot_spots_free(struct hot_spots *spots)
{
    vec_each (kernel, &spots->kernels) {
        vec_free(&kernel->instructions);
        vec_free(&kernel->lines);
        vec_free(&kernel->sources);
    }
    vec_free(&spots->kernels);
    interner_free(&spots->texts);
}

const char *hot_kernel_limit(const struct hot_kernel *kernel, double *percent)
{
    static const char *const titles[] = {RESOURCES(TITLE_AND_COMMA)};
    const double *busy = kernel->totals + TOTAL_issue_cycles;
    size_t top = 0;
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        top = busy[i] > busy[top] ? i : top;
    *percent = MIN(100 * busy[top] / MAX(kernel->figures[FIGURE_cycles], 1), 100);
    return titles[top];
}

enum stall top_stall(const struct instruction_cost *cost)
{
    enum stall top = STALL_issuing;
    for (enum stall stall = 0; stall < STALL_COUNT; stall++)
        top = cost->cycles[stall] > cost->cycles[top] ? stall : top;
    return top;
}

char *hot_spot_explain(const struct instruction_cost *cost)
{
    const double *counts = cost->counts, notable = 1.25;
    double cycles = instruction_cycles(cost),
           lanes = counts[COUNT_lanes] / MAX(counts[COUNT_executed], 1);
    struct buffer text = {0};
    if (cycles)
        buffer_format(&text, "%.0f%% %s", 100 * cost->cycles[top_stall(cost)] / cycles,
                      stall_titles[top_stall(cost)]);
    if (counts[COUNT_ideal_sectors] &&
        counts[COUNT_sectors] > notable * counts[COUNT_ideal_sectors])
        buffer_format(&text, "; uncoalesced: %.3g times the sectors that it needs",
                      counts[COUNT_sectors] / counts[COUNT_ideal_sectors]);
    if (counts[COUNT_ideal_turns] && counts[COUNT_turns] > notable * counts[COUNT_ideal_turns])
        buffer_format(&text, "; %.3g-way bank conflicts",
                      counts[COUNT_turns] / counts[COUNT_ideal_turns]);
    if (cycles && lanes && lanes * notable < LANES)
        buffer_format(&text, "; %.3g of %d lanes active", round(lanes * 10) / 10, LANES);
    return buffer_text(&text);
}
