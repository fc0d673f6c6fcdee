#include "analysis/device_rows.h"

/* Projections and annotations are drawn beside the work, and are no part of it. */
static bool lies_beside_work(const struct track *track)
{
    return !(track->flags & (TRACK_ROLLS_UP | TRACK_MIRRORS_PARENT)) &&
           strcmp(track->kind, "device") != 0;
}

struct summary *device_rows_add_up(struct store *store, struct filter window)
{
    const struct track *tracks = store->catalog.tracks.items;
    struct summary *work = xcalloc(store->catalog.tracks.count, sizeof *work);
    series_each (series, store_all_series(store)) {
        const struct track *track = &tracks[series->track];
        /* Nested ranges would count the same time again. */
        if (series->shape != SHAPE_SPAN || track->device == NO_VALUE ||
            (series->lane && lies_beside_work(track)))
            continue;
        struct summary summary = store_summarize(store, series, window);
        for (;; track = &tracks[track->parent]) {
            summary_merge(&work[track->id], &summary);
            if (!(track->flags & TRACK_ROLLS_UP))
                break;
        }
    }
    vec_each (track, &store->catalog.tracks)
        if (track->flags & TRACK_MIRRORS_PARENT)
            work[track->id] = work[track->parent];
    return work;
}

uint32_t shown_parent(const struct catalog *catalog, const struct track *track)
{
    const struct track *parent = &catalog->tracks.items[track->parent];
    while (parent->flags & TRACK_FOLDED)
        parent = &catalog->tracks.items[parent->parent];
    return parent->id;
}

/* A range includes the gaps between its work, so its parent's gaps count too. */
double device_row_share(const struct catalog *catalog, const struct summary *work,
                        const struct track *track)
{
    bool is_device = strcmp(track->kind, "device") == 0;
    struct summary parent = work[is_device ? track->id : shown_parent(catalog, track)];
    int64_t whole = parent.busy;
    if (lies_beside_work(track)) {
        summary_merge(&parent, &work[track->id]);
        whole = wrapping_sub(parent.end, parent.first_ts);
    }
    return whole ? 100 * (double)work[track->id].busy / (double)whole : 0;
}

static int display_rank(const struct track *track)
{
    return track->flags & TRACK_MIRRORS_PARENT ? 0 : track->flags & TRACK_DERIVED ? 2 : 1;
}

int device_rows_compare(const struct summary *work, const struct track *a, const struct track *b)
{
    if (display_rank(a) != display_rank(b))
        return display_rank(a) - display_rank(b);
    return work[a->id].busy != work[b->id].busy ? COMPARE(work[b->id].busy, work[a->id].busy)
                                                : COMPARE(a->id, b->id);
}
