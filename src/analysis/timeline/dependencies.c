#include "analysis/timeline/dependencies.h"

struct search {
    struct dependencies *found;
    const struct outline *outline;
    struct interner ids; /* in the order of the events */
    struct event_links links;
};

static uint32_t ordered_stream(const struct outline *outline, const struct found_event *event)
{
    const struct catalog *catalog = &outline->store->catalog;
    uint32_t stream = track_ancestor(catalog, event->series->track, "stream");
    bool is_work = event->series->shape == SHAPE_SPAN &&
                   (catalog_track(catalog, event->series->track)->flags & TRACK_ROLLS_UP);
    return stream && is_work && !(catalog_track(catalog, stream)->flags & TRACK_UNORDERED) ? stream
                                                                                           : 0;
}

static void find_neighbours(struct search *search, const struct found_event *event, bool effects,
                            size_t limit)
{
    struct store *store = search->outline->store;
    search->links.count = 0;
    event_find_links(store, event, 2 * limit, &search->links);
    uint32_t stream = ordered_stream(search->outline, event);
    struct event_link next = {LINK_STREAM_ORDER, effects};
    if (stream &&
        event_beside(store, &search->outline->rolled_up[stream], &event->row, effects, &next.peer))
        *vec_push(&search->links) = next;
}

/* The calls that launched or awaited work come along, but do not count against the limit. */
static void walk(struct search *search, bool effects, size_t limit)
{
    struct dependencies *found = search->found;
    struct outline_ids queue = {0};
    *vec_push(&queue) = 0;
    for (size_t at = 0; at < queue.count; at++) {
        uint32_t near = queue.items[at];
        find_neighbours(search, &found->events.items[near], effects, limit);
        vec_each (link, &search->links) {
            bool to_call = link->kind == LINK_LAUNCH ? !link->is_outgoing
                                                     : link->kind == LINK_SYNC && link->is_outgoing;
            bool is_own_launch = to_call && link->kind == LINK_LAUNCH && near;
            if (link->is_outgoing != effects && !is_own_launch)
                continue;
            const uint64_t *id = &link->peer.row.id;
            bool is_new = interner_find(&search->ids, id, sizeof *id) == INTERNER_ABSENT;
            if (is_new && !to_call && queue.count > limit) {
                found->is_cut = true;
                continue;
            }
            uint32_t far = interner_add(&search->ids, id, sizeof *id, &is_new);
            if (is_new)
                *vec_push(&found->events) = link->peer;
            if (is_new && !to_call)
                *vec_push(&queue) = far;
            *vec_push(&found->edges) = link->is_outgoing
                                           ? (struct dependency){near, far, link->kind}
                                           : (struct dependency){far, near, link->kind};
        }
    }
    vec_free(&queue);
}

void dependencies_find(struct dependencies *out, const struct outline *outline,
                       const struct found_event *event, size_t limit)
{
    *out = (struct dependencies){0};
    struct search search = {out, outline};
    struct found_event first = *event;
    event_find_links(outline->store, event, 1, &search.links);
    vec_each (link, &search.links)
        if (link->kind == LINK_LAUNCH && link->is_outgoing)
            first = link->peer;
    bool is_new;
    interner_add(&search.ids, &first.row.id, sizeof first.row.id, &is_new);
    *vec_push(&out->events) = first;
    walk(&search, false, limit);
    walk(&search, true, limit);
    interner_free(&search.ids);
    vec_free(&search.links);
}

void dependencies_free(struct dependencies *dependencies)
{
    vec_free(&dependencies->events);
    vec_free(&dependencies->edges);
}
