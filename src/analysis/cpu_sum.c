/* CPU samples by function. */
#include <math.h>

#include "analysis/reports.h"
#include "analysis/tally.h"
#include "base/map.h"

enum { SELF, TOTAL, SAMPLES };

struct stack_weight {
    double weight;
    int64_t samples;
};

struct adding {
    struct tally functions;
    const char *unit; /* the first that was met; others cannot be added to it */
    struct interner units;
    uint64_t stacks;
};

static void weigh_stacks(struct adding *adding, struct store *store, const struct series *series,
                         struct filter window, struct map *weights)
{
    struct cursor cursor;
    cursor_open(&cursor, store, series, window);
    cursor.skips_args = true;
    int64_t last_label = -1;
    bool counts = false;
    for (const struct row *row; (row = cursor_next(&cursor)); last_label = row->label) {
        if (row->label != last_label) {
            struct label label = store_label(store, row->label);
            counts = strcmp(label.source, "cpu") == 0;
            if (counts && !adding->unit)
                adding->unit = interner_keep(&adding->units, label.name);
            counts = counts && strcmp(label.name, adding->unit) == 0;
        }
        if (!counts || !isfinite(row->number) || !(row->number > 0))
            continue;
        struct stack_weight *sum = map_get(weights, row->stack);
        if (!sum)
            map_put(weights, row->stack, sum = NEW(struct stack_weight));
        sum->weight += row->number;
        sum->samples++;
    }
    cursor_close(&cursor);
}

static void add_stack(struct adding *adding, struct store *store, uint32_t stack,
                      const struct stack_weight *sum)
{
    struct buffer name = {0};
    struct frame frame = {0};
    bool is_leaf = true;
    adding->stacks++;
    for (; store_frame(store, stack, &frame) || is_leaf; stack = frame.parent, is_leaf = false) {
        name.count = 0;
        frame_add_name(&name, store, &frame);
        const char *module = store_string(store, frame.module);
        module = module && strrchr(module, '/') ? strrchr(module, '/') + 1 : module;
        struct tally_row *row =
            tally_find(&adding->functions, (const char *[TALLY_TEXTS]){buffer_text(&name), module});
        row->sums[SELF] += is_leaf ? sum->weight : 0;
        row->sums[SAMPLES] += is_leaf ? (double)sum->samples : 0;
        row->sums[TOTAL] += row->mark != adding->stacks ? sum->weight : 0;
        row->mark = adding->stacks;
    }
    vec_free(&name);
}

void report_cpu_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Self (%)", COLUMN_PERCENT, 0,
         "share of the samples' weight that is in the function itself"},
        {"Total (%)", COLUMN_PERCENT, 0, "the same, with all that it called"},
        {"Self Time (ns)", COLUMN_NS, 0,
         "CPU time in the function itself, if samples stand for time"},
        {"Total Time (ns)", COLUMN_NS, 2, "the same, with all that it called"},
        {"Samples", COLUMN_COUNT, 3, "how many found the thread in the function itself"},
        {"Module", COLUMN_TEXT, 1, "the program or library"},
        {"Function", COLUMN_TEXT, 0, "its name; code without one goes by its module, in brackets"},
    };
    struct adding adding = {0};
    for (size_t i = 0; i < input->store_count; i++) {
        struct map weights = {0};
        series_each (series, store_all_series(input->stores[i]))
            if (series->shape == SHAPE_SAMPLE)
                weigh_stacks(&adding, input->stores[i], series, input->window, &weights);
        map_each (slot, &weights)
            add_stack(&adding, input->stores[i], (uint32_t)slot->key, slot->value);
        map_free(&weights, free);
    }
    double whole = tally_sort(&adding.functions);
    bool is_time = adding.unit && strcmp(adding.unit, "ns") == 0;
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (row, &adding.functions.rows) {
        struct cell cells[] = {
            cell_share(row->sums[SELF], whole),
            cell_share(row->sums[TOTAL], whole),
            is_time ? cell_rounded(row->sums[SELF]) : cell_text(NULL),
            is_time ? cell_rounded(row->sums[TOTAL]) : cell_text(NULL),
            cell_rounded(row->sums[SAMPLES]),
            cell_unless_empty(row->texts[1]),
            cell_text(row->texts[0]),
        };
        if (!sink->row(sink, cells))
            break;
    }
    sink->end(sink);
    tally_free(&adding.functions);
    interner_free(&adding.units);
}
