/* Reads every rank, and finds which routes belong together. */
#include <inttypes.h>

#include "analysis/job/reading.h"
#include "base/hash.h"

static void pack_reading(struct buffer *out, const struct rank_reading *reading)
{
    buffer_add_section(
        out, view_of(reading->routes.items, reading->routes.count * sizeof(struct route)));
    buffer_add_varint(out, reading->names.entries.count);
    vec_each (name, &reading->names.entries)
        buffer_add_string(out, name->bytes);
}

static void unpack_reading(struct job *job, struct view *bytes)
{
    struct job_rank *rank = &job->ranks.items[view_varint(bytes)];
    rank->first_route = job->routes.count;
    for (struct view routes = view_section(bytes); routes.size; rank->route_count++) {
        struct route *route = vec_push(&job->routes);
        view_copy(&routes, route, sizeof *route);
        route->rank = rank - job->ranks.items;
    }
    for (uint64_t count = view_varint(bytes); count--;) {
        const char *name = view_string(bytes);
        *vec_push(&rank->names) = interner_add(&job->names, name, strlen(name), NULL);
    }
}

static void read_ranks(struct job *job)
{
    struct rank_reading reading = {0};
    struct buffer told = {0};
    vec_each (rank, &job->ranks) {
        if (!job_holds(job, rank))
            continue;
        rank_read(job, rank, &reading);
        rank->exchanges = spill_put_vec(&job->spill, &reading.exchanges);
        rank->communicating = spill_put_vec(&job->spill, &reading.communicating);
        rank->computing = spill_put_vec(&job->spill, &reading.computing);
        buffer_add_varint(&told, (uint64_t)(rank - job->ranks.items));
        pack_reading(&told, &reading);
    }
    rank_reading_free(&reading);
    team_gather(job->team, &told);
    for (struct view bytes = buffer_view(&told); bytes.size;)
        unpack_reading(job, &bytes);
    vec_free(&told);
}

static void join_communicator(struct job *job, struct map *known, struct route *route)
{
    const struct job_rank *rank = &job->ranks.items[route->rank];
    uintptr_t number = (uintptr_t)map_get(known, (uint64_t)route->key.communicator);
    if (!number) {
        *vec_push(&job->communicators) =
            (struct communicator){INT64_MAX, -1, .reference = (size_t)(route - job->routes.items)};
        map_put(known, (uint64_t)route->key.communicator,
                (void *)(number = job->communicators.count));
    }
    struct communicator *communicator =
        &job->communicators.items[route->other = (int64_t)number - 1];
    const struct route *reference = &job->routes.items[communicator->reference];
    communicator->first = MIN(communicator->first, route->first);
    communicator->last = MAX(communicator->last, route->last);
    communicator->size = MAX(communicator->size, route->size);
    communicator->member_count++;
    communicator->is_held |= job_holds(job, rank);
    communicator->is_spread |= rank_report(job, rank)->holder !=
                               rank_report(job, &job->ranks.items[reference->rank])->holder;
    if (route->count && !reference->count)
        communicator->reference = (size_t)(route - job->routes.items);
}

/* One rank may have got a collective further than another when its trace ends. */
static void drop_what_cannot_match(struct job *job)
{
    int64_t *longest = xcalloc(job->communicators.count + 1, sizeof *longest);
    vec_each (route, &job->routes)
        if (route->key.role == ROLE_MEMBER)
            longest[route->other] = MAX(longest[route->other], route->count);
    bool is_told = false;
    vec_each (route, &job->routes) {
        if (route->key.role != ROLE_MEMBER)
            continue;
        struct communicator *communicator = &job->communicators.items[route->other];
        bool is_uneven = route->is_by_order && route->count + 1 < longest[route->other];
        bool is_sparse = communicator->last >= 0 && communicator->last - communicator->first >
                                                        16 * longest[route->other] + 100000;
        communicator->is_dropped |= is_uneven || is_sparse || !longest[route->other];
        if ((is_uneven || is_sparse) && !is_told)
            job_add_note(job, SEVERITY_WARNING, "unmatched_collectives",
                         "rank %" PRId64 " has %" PRId64 " collectives where another has %" PRId64
                         ", and %s, so these are not matched",
                         job->ranks.items[route->rank].number, route->count, longest[route->other],
                         is_uneven ? "they carry no numbers" : "their numbers are far apart");
        is_told |= is_uneven || is_sparse;
    }
    vec_each (route, &job->routes)
        if (route->key.role == ROLE_MEMBER && job->communicators.items[route->other].is_dropped)
            route->other = NO_VALUE;
    free(longest);
}

void job_match(struct job *job)
{
    if (job->stage >= JOB_MATCHED)
        return;
    job->stage = JOB_MATCHED;
    read_ranks(job);
    struct map communicators = {0}, ends = {0};
    vec_each (route, &job->routes) {
        struct route_key key = route->key,
                         opposite = {key.communicator, ROLE_SENDER + ROLE_RECEIVER - key.role,
                                     key.peer, key.own};
        if (key.role == ROLE_MEMBER) {
            join_communicator(job, &communicators, route);
            continue;
        }
        struct route *other = map_remove(&ends, hash_bytes(0, &opposite, sizeof opposite));
        if (other) {
            other->other = route - job->routes.items;
            route->other = other - job->routes.items;
        } else {
            map_put(&ends, hash_bytes(0, &key, sizeof key), route);
        }
    }
    map_free(&communicators, NULL);
    map_free(&ends, NULL);
    drop_what_cannot_match(job);
}
