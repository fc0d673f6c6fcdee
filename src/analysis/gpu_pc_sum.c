/* A GPU's PC samples by kernel and source line. */
#include <math.h>

#include "analysis/names.h"
#include "analysis/reports.h"
#include "analysis/tally.h"

enum { KERNEL, FILE_NAME, LINE, REASON };
enum { SAMPLES };
enum { STACK_DEPTH = 3 }; /* kernel, line and reason */

bool report_gpu_pc_sum_applies(const struct analysis_input *input)
{
    for (size_t i = 0; i < input->store_count; i++)
        series_each (series, store_all_series(input->stores[i]))
            if (series_has_pc_samples(input->stores[i], series))
                return true;
    return false;
}

static void add_sample(struct tally *reasons, struct store *store, const struct row *sample)
{
    struct frame frames[STACK_DEPTH] = {0};
    size_t depth = 0;
    for (uint32_t id = sample->stack;
         depth < STACK_DEPTH && store_frame(store, id, &frames[depth]);)
        id = frames[depth++].parent;
    if (!depth || !isfinite(sample->number))
        return;
    /* Each is copied, since a string lasts only until the next is read. */
    const uint32_t strings[] = {[KERNEL] = frames[depth - 1].function,
                                [FILE_NAME] = frames[0].file,
                                [REASON] = depth == STACK_DEPTH ? frames[0].function : 0};
    char *texts[TALLY_TEXTS];
    for (size_t i = 0; i < TALLY_TEXTS; i++) {
        const char *text = store_string(store, strings[i]);
        texts[i] = i == LINE ? xformat("%u", frames[0].line) : xstrdup(text ? text : "");
    }
    tally_find(reasons, (const char *const *)texts)->sums[SAMPLES] += sample->number;
    for (size_t i = 0; i < TALLY_TEXTS; i++)
        free(texts[i]);
}

static void add_store(struct tally *reasons, struct store *store)
{
    series_each (series, store_all_series(store)) {
        if (!series_has_pc_samples(store, series))
            continue;
        struct cursor cursor;
        cursor_open(&cursor, store, series, FILTER_ALL);
        for (const struct row *row; (row = cursor_next(&cursor));)
            add_sample(reasons, store, row);
        cursor_close(&cursor);
    }
}

/* Each line's mark is the place of its top reason among `reasons`, plus 1. */
static void add_up_lines(struct tally *lines, struct tally *reasons)
{
    tally_sort(reasons);
    for (size_t i = 0; i < reasons->rows.count; i++) {
        const struct tally_row *reason = &reasons->rows.items[i];
        const char *const *texts = reason->texts;
        struct tally_row *line = tally_find(
            lines, (const char *[TALLY_TEXTS]){texts[KERNEL], texts[FILE_NAME], texts[LINE]});
        line->sums[SAMPLES] += reason->sums[SAMPLES];
        line->mark = line->mark ? line->mark : i + 1;
    }
}

void report_gpu_pc_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Samples (%)", COLUMN_PERCENT, 0, "share of all PC samples"},
        {"Samples", COLUMN_COUNT, 2, "how many found a warp at this line"},
        {"Top Stall", COLUMN_TEXT, 0,
         "the commonest reason why it did not go on; 'selected' means that it did"},
        {"Top Stall (%)", COLUMN_PERCENT, 1, "that reason's share of the line's samples"},
        {"File", COLUMN_TEXT, 0, "the source file, if the kernel was compiled with -lineinfo"},
        {"Line", COLUMN_PLAIN, 0, "the line in it"},
        {"Kernel", COLUMN_TEXT, 0, "the kernel, or a device function that was not inlined"},
    };
    struct tally reasons = {0}, lines = {0};
    struct kernel_names names = {0};
    for (size_t i = 0; i < input->store_count; i++)
        add_store(&reasons, input->stores[i]);
    add_up_lines(&lines, &reasons);
    double whole = tally_sort(&lines);
    if (input->short_names) {
        vec_each (line, &lines.rows)
            kernel_names_add(&names, line->texts[KERNEL]);
        kernel_names_shorten(&names);
    }
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (line, &lines.rows) {
        const struct tally_row *top = &reasons.rows.items[line->mark - 1];
        struct cell cells[] = {
            cell_share(line->sums[SAMPLES], whole),
            cell_rounded(line->sums[SAMPLES]),
            cell_unless_empty(top->texts[REASON]),
            *top->texts[REASON] ? cell_share(top->sums[SAMPLES], line->sums[SAMPLES])
                                : cell_text(NULL),
            cell_unless_empty(line->texts[FILE_NAME]),
            *line->texts[FILE_NAME] ? cell_int(strtol(line->texts[LINE], NULL, 10))
                                    : cell_text(NULL),
            cell_text(kernel_names_get(&names, line->texts[KERNEL])),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    kernel_names_free(&names);
    tally_free(&lines);
    tally_free(&reasons);
}
