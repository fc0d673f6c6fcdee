#include "model/rollup.h"

#include <errno.h>

#include "store/merge.h"

/* Below either of these, reading the series one by one is fast enough. */
enum { MOST_SOURCES = 8, FEWEST_ROWS = 16 * CHUNK_ROWS };

struct source source_of(const struct catalog *catalog, const struct series *series)
{
    const struct track *track =
        catalog_track(catalog, event_track((uint64_t)series->root.summary.min_id));
    uint64_t kinds = series->kinds;
    enum work_layer layer = kinds & (KIND_BIT(KIND_MEMCPY) | KIND_BIT(KIND_MEMSET)) ? LAYER_MEMORY
                            : kinds & KIND_BIT(KIND_GRAPH)                          ? LAYER_GRAPH
                            : kinds & KIND_BIT(KIND_VIDEO)                          ? LAYER_VIDEO
                                                                                    : LAYER_COMPUTE;
    return (struct source){series, layer, track ? track->color : 0};
}

static int compare_looks(const void *left, const void *right)
{
    const struct source *a = left, *b = right;
    return a->layer != b->layer ? COMPARE(a->layer, b->layer) : COMPARE(a->color, b->color);
}

static int compare_sources(const void *left, const void *right)
{
    const struct source *a = left, *b = right;
    int order = compare_looks(a, b);
    return order ? order : COMPARE(a->series->serial, b->series->serial);
}

/* The end of the run of sources that look like the first. */
static const struct source *end_of_group(const struct sources *sources, const struct source *first)
{
    const struct source *end = first;
    while (end < sources->items + sources->count && compare_looks(first, end) == 0)
        end++;
    return end;
}

/* Sorts the sources, and lets the track's own roll-ups stand for those that look like them. */
static void prefer_rollups(struct sources *sources, uint32_t track)
{
    vec_sort(sources, compare_sources);
    size_t kept = 0;
    for (size_t at = 0; at < sources->count;) {
        const struct source *first = &sources->items[at], *end = end_of_group(sources, first);
        at += (size_t)(end - first);
        for (const struct source *source = first; source < end; source++)
            if (source->series->shape == SHAPE_ROLLUP && source->series->track == track) {
                first = source;
                end = source + 1;
            }
        while (first < end)
            sources->items[kept++] = *first++;
    }
    sources->count = kept;
}

struct sources *rollups_find(const struct catalog *catalog)
{
    struct sources *by_track = xcalloc(catalog->tracks.count, sizeof *by_track);
    vec_each (series, &catalog->series)
        if (series->shape == SHAPE_SPAN || series->shape == SHAPE_ROLLUP)
            *vec_push(&by_track[series->track]) = source_of(catalog, series);
    for (uint32_t id = (uint32_t)catalog->tracks.count; id-- > 1;) {
        const struct track *track = &catalog->tracks.items[id];
        prefer_rollups(&by_track[id], id);
        if ((track->flags & TRACK_ROLLS_UP) && track->parent && track->parent < id)
            vec_each (source, &by_track[id])
                *vec_push(&by_track[track->parent]) = *source;
    }
    return by_track;
}

void rollups_free(struct sources *by_track, const struct catalog *catalog)
{
    for (size_t id = 0; id < catalog->tracks.count; id++)
        vec_free(&by_track[id]);
    free(by_track);
}

static bool is_worth_merging(const struct source *first, const struct source *end, uint32_t track)
{
    int64_t rows = 0;
    bool has_others = false; /* a track's own lanes are drawn apart */
    for (const struct source *source = first; source < end; source++) {
        rows += source->series->root.summary.count;
        has_others |= source->series->track != track;
    }
    return has_others && end - first > MOST_SOURCES && rows > FEWEST_ROWS;
}

static void merge_group(struct store_writer *writer, struct store *store,
                        const struct source *first, const struct source *end, uint32_t track)
{
    struct series_writer *merged = series_writer_create(writer, track, SHAPE_ROLLUP, 0);
    struct merge merge;
    merge_init(&merge);
    merge.skips_args = true;
    for (const struct source *source = first; source < end; source++)
        merge_add(&merge, store, source->series, FILTER_ALL);
    for (const struct merge_source *next; (next = merge_next(&merge));) {
        const struct row *span = next->row;
        struct row row = {span->ts, span->dur, span->id, .label = span->label, .kind = span->kind};
        store_append(writer, merged, &row, NULL);
    }
    merge_free(&merge);
}

bool rollups_add(struct store_writer *writer)
{
    const struct catalog *catalog = &writer->catalog;
    struct sources *by_track = rollups_find(catalog);
    /* A row above one that gets a roll-up waits for the next round: it may then need none. */
    bool *has_changed = xcalloc(catalog->tracks.count, sizeof *has_changed);
    struct store *store = NULL;
    struct error ignored;
    size_t series_before = writer->series.count;
    for (uint32_t id = (uint32_t)catalog->tracks.count; id-- > 1;) {
        const struct sources *sources = &by_track[id];
        for (size_t at = has_changed[id] ? sources->count : 0; at < sources->count;) {
            const struct source *first = &sources->items[at], *end = end_of_group(sources, first);
            at += (size_t)(end - first);
            if (is_worth_merging(first, end, id) &&
                (store || store_open(writer->file.fd, &store, &ignored) == STORE_OPENED)) {
                merge_group(writer, store, first, end, id);
                has_changed[id] = true;
            }
        }
        has_changed[catalog->tracks.items[id].parent] |= has_changed[id];
    }
    if (store && store->damage_reported.count)
        writer->file.write_error = EIO;
    store_close(store);
    free(has_changed);
    rollups_free(by_track, catalog);
    return writer->series.count > series_before;
}
