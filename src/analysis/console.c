#include "analysis/console.h"

#include "base/text.h"
#include "model/console.h"

bool series_has_console_lines(const struct store *store, const struct series *series)
{
    return series->shape == SHAPE_INSTANT &&
           strcmp(catalog_track(&store->catalog, series->track)->kind, CONSOLE_ROW) == 0;
}

/* Gives their number. */
static int64_t merge_lines(const struct analysis_input *input, const char *stream,
                           struct merge *merge)
{
    int64_t count = 0;
    merge_init(merge);
    merge->skips_args = true;
    for (size_t i = 0; i < input->store_count; i++) {
        struct store *store = input->stores[i];
        series_each (series, store_all_series(store))
            if (series_has_console_lines(store, series) &&
                (!*stream ||
                 strcmp(catalog_track(&store->catalog, series->track)->name, stream) == 0)) {
                merge_add(merge, store, series, input->window);
                count = wrapping_add(count, store_summarize(store, series, input->window).count);
            }
    }
    return count;
}

int64_t console_write(const struct analysis_input *input, const struct console_query *query,
                      struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Time (ns)", COLUMN_TIMESTAMP, 0, "when the line began to come"},
        {"Stream", COLUMN_TEXT, 0, "stdout or stderr"},
        {"Line", COLUMN_TEXT, 0, "its text, without escape sequences"},
        {"Id", COLUMN_PLAIN},
    };
    struct merge merge;
    int64_t all = merge_lines(input, query->stream, &merge), matches = 0;
    bool wants_more = true, is_search = *query->text;
    sink->begin(sink, columns, COUNT_OF(columns) - !query->has_ids);
    for (const struct merge_source *source;
         (wants_more || is_search) && (source = merge_next(&merge));) {
        const struct row *row = source->row;
        struct store *store = source->cursor.store;
        if (is_search &&
            !text_contains_in_any_case(store_label(store, row->label).name, query->text))
            continue;
        if (matches++ < query->skipped || !wants_more)
            continue;
        struct label label = store_label(store, row->label);
        struct cell cells[] = {cell_int(row->ts), cell_text(label.source), cell_text(label.name),
                               cell_int((int64_t)row->id)};
        wants_more = sink->row(sink, cells) && matches - query->skipped < query->limit;
    }
    sink->end(sink);
    merge_free(&merge);
    return is_search ? matches : all;
}

void report_console(const struct analysis_input *input, struct table_sink *sink)
{
    console_write(input, &(struct console_query){"", "", .limit = INT64_MAX}, sink);
}
