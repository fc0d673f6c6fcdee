#include "analysis/timeline/counter_stats.h"

#include <math.h>

struct tally {
    double low, high, area, time;
    double value; /* NaN while there is none */
    int64_t since, count;
};

static void hold_until(struct tally *tally, int64_t ts)
{
    if (!isnan(tally->value) && ts > tally->since) {
        double time = (double)ts - (double)tally->since;
        tally->area += tally->value * time;
        tally->time += time;
        tally->low = fmin(tally->low, tally->value);
        tally->high = fmax(tally->high, tally->value);
    }
    tally->since = ts;
}

static struct tally tally_counter(struct store *store, const struct series *series, int64_t from,
                                  int64_t to)
{
    struct tally tally = {.low = NAN, .high = NAN, .value = NAN, .since = from};
    struct row before;
    if (store_last_row(store, series, filter_by_time(INT64_MIN, from), &before))
        tally.value = before.number;
    struct cursor cursor;
    cursor_open(&cursor, store, series, filter_by_time(from, to));
    cursor.keeps_blocks = false;
    for (const struct row *row; (row = cursor_next(&cursor)); tally.count++) {
        hold_until(&tally, row->ts);
        tally.value = row->number;
        tally.low = fmin(tally.low, tally.value);
        tally.high = fmax(tally.high, tally.value);
    }
    cursor_close(&cursor);
    hold_until(&tally, to);
    return tally;
}

void counter_stats_write(const struct outline *outline, struct filter window,
                         struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Counter", COLUMN_TEXT}, {"Unit", COLUMN_TEXT},  {"Min", COLUMN_PLAIN},
        {"Mean", COLUMN_PLAIN},   {"Max", COLUMN_PLAIN},  {"Values", COLUMN_COUNT},
        {"Track", COLUMN_PLAIN},  {"Covered", COLUMN_NS},
    };
    int64_t from = MAX(window.min_end, outline->start), to = MIN(window.max_ts, outline->end);
    sink->begin(sink, columns, COUNT_OF(columns));
    series_each (series, store_all_series(outline->store)) {
        if (series->shape != SHAPE_COUNTER || from > to)
            continue;
        struct tally tally = tally_counter(outline->store, series, from, to);
        const struct track *track = outline_track(outline, series->track);
        struct cell cells[] = {
            cell_text(track->name),
            cell_text(track->unit),
            cell_real(tally.low),
            cell_real(tally.time > 0 ? tally.area / tally.time : tally.value),
            cell_real(tally.high),
            cell_int(tally.count),
            cell_int(track->id),
            cell_real(tally.time),
        };
        if (!isnan(tally.low) && !sink->row(sink, cells))
            break;
    }
    sink->end(sink);
}
