#include "store/span_finder.h"

enum { STEPS_BEFORE_SEEKING = 256 };

struct place {
    struct cursor cursor;
    const struct row *row; /* the first that starts at `ts` or later, unless a search passed it */
    int64_t ts;
    size_t held_bytes;
};

static void seek(struct place *place, struct store *store, const struct series *series, int64_t ts)
{
    struct filter filter = FILTER_ALL;
    filter.min_ts = ts;
    struct cursor previous = place->cursor; /* holds its block, which may be wanted again */
    cursor_open(&place->cursor, store, series, filter);
    place->cursor.keeps_blocks = previous.store && ts <= place->ts;
    place->row = cursor_next(&place->cursor);
    cursor_close(&previous);
}

static const struct row *find_in(struct place *place, struct store *store,
                                 const struct series *series, uint64_t id, int64_t ts)
{
    for (int steps = 0; steps < STEPS_BEFORE_SEEKING && place->row && place->row->ts < ts; steps++)
        place->row = cursor_next(&place->cursor);
    if (!place->cursor.store || ts <= place->ts || (place->row && place->row->ts < ts)) {
        if (place->row && place->row->id == id)
            return place->row;
        seek(place, store, series, ts);
    }
    place->ts = ts;
    while (place->row && place->row->ts == ts && place->row->id != id)
        place->row = cursor_next(&place->cursor);
    return place->row && place->row->id == id ? place->row : NULL;
}

const struct row *span_finder_find(struct span_finder *finder, uint64_t id, int64_t ts)
{
    if (finder->held_bytes > CACHE_BUDGET) /* mostly in series that have long ended */
        span_finder_free(finder);
    struct series_range lanes = store_track_series(finder->store, event_track(id), SHAPE_SPAN);
    series_each (lane, lanes) {
        struct place *place = map_get(&finder->places, (uintptr_t)lane);
        if (!place) {
            place = NEW(struct place);
            map_put(&finder->places, (uintptr_t)lane, place);
        }
        const struct row *found = find_in(place, finder->store, lane, id, ts);
        finder->held_bytes -= place->held_bytes;
        place->held_bytes = place->cursor.block ? batch_bytes(&place->cursor.block->batch) : 0;
        finder->held_bytes += place->held_bytes;
        if (found)
            return found;
    }
    return NULL;
}

static void free_place(void *place)
{
    cursor_close(&((struct place *)place)->cursor);
    free(place);
}

void span_finder_free(struct span_finder *finder)
{
    map_free(&finder->places, free_place);
    finder->held_bytes = 0;
}
