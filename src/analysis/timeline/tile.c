#include "analysis/timeline/tile.h"

#include <math.h>

#include "store/merge.h"

enum { BINS_TO_JUDGE_OUTLIERS = 32, BINS_PER_OUTLIER = 50, WIDEST_BLUR = 16 };

struct filling {
    struct tile *tile;
    enum strip_type type;
    int64_t width, end; /* of a bin, and of the tile */
    int64_t blur; /* an entry that is no wider stands for its rows */
    struct look look; /* what the current source's events share */
};

static size_t bin_at(const struct tile *tile, int64_t ts)
{
    return (size_t)((ts - tile->start) >> tile->level);
}

static int64_t bin_start(const struct tile *tile, size_t index)
{
    return tile->start + ((int64_t)index << tile->level);
}

static void offer_look(struct bin *bin, int64_t dur, struct look look)
{
    if (!bin->is_used || dur > bin->longest) {
        bin->longest = dur;
        bin->look = look;
    }
    bin->is_used = true;
}

/* Spreads time evenly from `from` to `to`, which lie in the tile. */
static void add_busy(struct tile *tile, int64_t from, int64_t to, double density, struct look look)
{
    for (size_t index = bin_at(tile, from); from < to; index++) {
        int64_t until = MIN(to, bin_start(tile, index + 1));
        tile->bins[index].busy += density * (double)(until - from);
        offer_look(&tile->bins[index], 0, look);
        from = until;
    }
}

static void add_values(struct bin *bin, int64_t count, double low, double high, double sum)
{
    bin->low = bin->is_used ? fmin(bin->low, low) : low;
    bin->high = bin->is_used ? fmax(bin->high, high) : high;
    bin->sum += sum;
    bin->count += count;
    bin->is_used = true;
}

static void add_row(struct filling *filling, const struct row *row)
{
    struct tile *tile = filling->tile;
    int64_t end = row_end(row);
    bool starts_inside = row->ts >= tile->start;
    if (row->ts >= filling->end || (!starts_inside && end <= tile->start))
        return;
    if (filling->type == STRIP_COUNTER) {
        struct bin *bin = &tile->bins[bin_at(tile, MAX(row->ts, tile->start))];
        add_values(bin, 1, row->number, row->number, row->number);
        bin->last = row->number;
        bin->knows_last = true;
        return;
    }
    struct look look = {row->label, filling->look.color, row->kind};
    if (UNLIKELY(row->dur >= TILE_LISTED_BINS * filling->width) && filling->type == STRIP_SPANS &&
        tile->spans.count < TILE_MOST_LISTED) {
        *vec_push(&tile->spans) = (struct tile_span){row->ts, row->dur, row->id, look};
        return;
    }
    if (starts_inside) {
        struct bin *bin = &tile->bins[bin_at(tile, row->ts)];
        bin->count++;
        offer_look(bin, row->dur, look);
    }
    add_busy(tile, MAX(row->ts, tile->start), MIN(end, filling->end), 1, look);
}

static bool stands_for_rows(const struct filling *filling, const struct summary *rows)
{
    return rows->first_ts >= filling->tile->start && rows->last_ts < filling->end &&
           rows->end <= filling->end && rows->first_ts <= rows->longest_ts &&
           rows->longest_ts <= rows->last_ts && rows->last_ts <= rows->end &&
           rows->end - rows->first_ts <= filling->blur;
}

/* Takes the rows to be spread evenly, but for the longest, whose place is known. */
static void add_entry(struct filling *filling, const struct summary *rows)
{
    struct tile *tile = filling->tile;
    struct look look = filling->look;
    look.label = (uint32_t)rows->longest_label;
    double starts = (double)(rows->last_ts - rows->first_ts + 1);
    size_t last = bin_at(tile, rows->last_ts);
    int64_t placed = 0;
    for (size_t index = bin_at(tile, rows->first_ts); index <= last; index++) {
        double part = (double)(bin_start(tile, index + 1) - rows->first_ts) / starts;
        int64_t count =
            (index == last ? rows->count : llround(part * (double)rows->count)) - placed;
        placed += count;
        struct bin *bin = &tile->bins[index];
        if (filling->type == STRIP_COUNTER) {
            add_values(bin, count, rows->low, rows->high,
                       rows->sum * (double)count / (double)rows->count);
            bin->knows_last = false;
        } else {
            bin->count += count;
            offer_look(bin, 0, look);
        }
    }
    if (filling->type == STRIP_COUNTER)
        return;
    offer_look(&tile->bins[bin_at(tile, rows->longest_ts)], rows->longest, look);
    if (rows->end > rows->first_ts)
        add_busy(tile, rows->first_ts, rows->end,
                 (double)rows->busy / (double)(rows->end - rows->first_ts), look);
}

static void add_source(struct filling *filling, struct store *store, const struct source *source)
{
    uint64_t kinds = source->series->kinds;
    filling->look = (struct look){0, source->color, (uint8_t)(kinds ? __builtin_ctzll(kinds) : 0)};
    struct cursor cursor;
    cursor_open(&cursor, store, source->series,
                filter_by_time(filling->tile->start, filling->end - 1));
    cursor.skips_args = cursor.keeps_blocks = true;
    for (const struct tree_entry *entry; (entry = cursor_next_entry(&cursor));) {
        if (stands_for_rows(filling, &entry->summary))
            add_entry(filling, &entry->summary);
        else if (cursor_enter(&cursor, entry))
            for (const struct row *row = cursor.next; row != cursor.end; row++)
                add_row(filling, row);
    }
    cursor_close(&cursor);
}

static double value_before(struct store *store, const struct series *series, int64_t ts)
{
    struct row row;
    return store_last_row(store, series, filter_by_time(INT64_MIN, ts - 1), &row) ? row.number
                                                                                  : NAN;
}

/* A counter keeps its last value through the empty bins that follow, so that one must be exact. */
static void find_held_values(struct tile *tile, struct store *store, const struct series *series)
{
    tile->before = value_before(store, series, tile->start);
    for (size_t index = 0; index < TILE_BINS; index++) {
        struct bin *bin = &tile->bins[index];
        if (!bin->is_used || bin->knows_last)
            continue;
        bin->knows_last = index + 1 == TILE_BINS || !bin[1].is_used;
        bin->last = bin->knows_last ? value_before(store, series, bin_start(tile, index + 1))
                    : bin->count    ? bin->sum / (double)bin->count
                                    : bin->low;
    }
}

static int compare_longest(const void *left, const void *right)
{
    const struct bin *a = *(struct bin *const *)left, *b = *(struct bin *const *)right;
    return a->look.label != b->look.label ? COMPARE(a->look.label, b->look.label)
                                          : COMPARE(b->longest, a->longest);
}

/* Compares each bin's longest span with those of the same name in the other bins. A name that
 * hardly occurs is compared with what is usual for any other, and with the listed spans. */
static void mark_outliers(struct tile *tile)
{
    struct bin *bins[TILE_BINS];
    int64_t usual[TILE_BINS] = {0}, longest_usual = 0;
    size_t count = 0;
    for (struct bin *bin = tile->bins; bin < tile->bins + TILE_BINS; bin++)
        if (bin->longest > 0)
            bins[count++] = bin;
    if (count < BINS_TO_JUDGE_OUTLIERS)
        return;
    qsort(bins, count, sizeof(struct bin *), compare_longest);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bins[end]->look.label == bins[first]->look.label)
            end++;
        for (size_t at = first; at < end && end - first > 1; at++)
            usual[at] = bins[first + 1 + (end - first) / BINS_PER_OUTLIER]->longest;
        longest_usual = MAX(longest_usual, usual[first]);
    }
    for (size_t at = 0; at < count; at++) {
        bool has_listed_namesake = false;
        vec_each (span, &tile->spans)
            has_listed_namesake |= !usual[at] || span->look.label == bins[at]->look.label;
        int64_t measure = usual[at] ? usual[at] : longest_usual;
        bins[at]->is_outlier = measure && !has_listed_namesake && bins[at]->longest / 2 > measure;
    }
}

void tile_fill(struct tile *tile, struct store *store, const struct strip *strip)
{
    int64_t width = INT64_C(1) << tile->level;
    size_t blurred_bins =
        strip->type == STRIP_ACTIVITY ? MIN(strip->sources.count, WIDEST_BLUR) : 1;
    struct filling filling = {tile, strip->type, width, tile->start + width * TILE_BINS,
                              width * (int64_t)blurred_bins};
    vec_each (source, &strip->sources)
        add_source(&filling, store, source);
    if (strip->type == STRIP_COUNTER)
        find_held_values(tile, store, strip->sources.items[0].series);
    else if (strip->type == STRIP_SPANS)
        mark_outliers(tile);
}

/* The time that the spans across `edge` spend on its far side. */
static int64_t time_beyond(struct store *store, const struct series *series, int64_t edge,
                           bool is_start)
{
    int64_t sum = 0;
    struct cursor cursor;
    cursor_open(&cursor, store, series, filter_by_time(edge, edge));
    cursor.skips_args = true;
    for (const struct row *row; (row = cursor_next(&cursor));)
        sum = wrapping_add(sum, is_start ? wrapping_sub(edge, row->ts)
                                         : wrapping_sub(row_end(row), edge));
    cursor_close(&cursor);
    return sum;
}

struct summary strip_total(struct store *store, const struct strip *strip, int64_t from, int64_t to)
{
    struct summary total = {0};
    vec_each (source, &strip->sources) {
        struct summary part = store_summarize(store, source->series, filter_by_time(from, to));
        part.busy = wrapping_sub(part.busy, time_beyond(store, source->series, from, true));
        part.busy = wrapping_sub(part.busy, time_beyond(store, source->series, to, false));
        summary_merge(&total, &part);
    }
    return total;
}

int64_t strip_coverage(struct store *store, const struct strip *strip, int64_t from, int64_t to,
                       const struct summary *total)
{
    enum { MOST_ROWS_MERGED = 32 * CHUNK_ROWS };
    if (strip->lane != NO_VALUE)
        return total->busy;
    if (total->count > MOST_ROWS_MERGED)
        return -1;
    struct merge spans;
    merge_init(&spans);
    spans.skips_args = true;
    vec_each (source, &strip->sources)
        merge_add(&spans, store, source->series, filter_by_time(from, to));
    int64_t covered = 0, reached = from;
    for (const struct merge_source *next; (next = merge_next(&spans));) {
        int64_t end = MIN(row_end(next->row), to);
        covered += MAX(end - MAX(next->row->ts, reached), 0);
        reached = MAX(reached, end);
    }
    merge_free(&spans);
    return covered;
}
